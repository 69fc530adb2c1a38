#!/usr/bin/env bash
# Installs or upgrades godmode. Keeps to bash 3.2, which macOS ships.
# The script is one brace group, and bash runs none of it before reading all of it: a cut download does nothing.
{
  set -euo pipefail

  # scripts/release fills this in.
  release_url=''

  usage() {
    cat <<'USAGE'
Installs or upgrades godmode, and its skills for the coding tools that it finds.

Usage: bash install.sh [OPTIONS]
       curl -fsSL URL/install.sh | bash -s -- [OPTIONS]

      --prefix DIR  Install in DIR/bin, or in DIR if it is named bin (default: ~/.local)
  -c, --claude      Skills for Claude Code
      --agy         Skills for Antigravity CLI
      --codex       Skills for Codex
  -gm, --gemini     Skills for Gemini CLI
      --opencode    Skills for OpenCode
  -q, --qwen        Skills for Qwen Code
  -a, --all         Skills for all six, found or not
  -g, --global      Put the skills in your home folder (the default)
      --project     Put the skills in the current project
  -r, --remote      Download a release, even in a clone
  -h, --help        Show this

GODMODE_RELEASE_URL names another place to download from.
USAGE
  }

  say() { printf '%s\n' "$@" >&2; }

  # Arguments: the cause, then the next step.
  fail() {
    say "install.sh: $1" "$2"
    exit "${3:-1}"
  }

  misuse() { fail "$1" "--help lists the options." 64; }

  read_options() {
    prefix=${HOME:?}/.local hosts='' scope='' remote=false
    while [ $# -gt 0 ]; do
      case $1 in
        --prefix=*) prefix=${1#*=} ;;
        --prefix)
          prefix=${2:-}
          [ $# -eq 1 ] || shift
          ;;
        -c | --claude) hosts="$hosts claude" ;;
        -gm | --gemini) hosts="$hosts gemini" ;;
        -q | --qwen) hosts="$hosts qwen" ;;
        -a | --all) hosts="$hosts all" ;;
        --agy | --codex | --opencode) hosts="$hosts ${1#--}" ;;
        -g | --global) choose_scope --global ;;
        --project) choose_scope --project ;;
        -r | --remote) remote=true ;;
        -h | --help) usage && exit ;;
        *) misuse "unknown option $1" ;;
      esac
      shift
    done
    case $hosts in *all*) hosts=' all' ;; esac
    case $prefix in
      '' | -*) misuse "--prefix needs a folder." ;;
      # The shell leaves the tilde of --prefix=~/x alone.
      \~ | \~/*) prefix=$HOME${prefix#\~} ;;
    esac
  }

  choose_scope() {
    [ "${scope:-$1}" = "$1" ] || misuse "choose one of --global and --project."
    scope=$1
  }

  is_clone() { [ -f "$1/scripts/godmode" ] && [ -f "$1/scripts/compile.ts" ]; }

  detect_platform() {
    local system machine arch
    system=$(uname -s) machine=$(uname -m)
    case $machine in
      x86_64 | amd64) arch=x64 ;;
      aarch64 | arm64) arch=arm64 ;;
      *) fail "there is no build for $machine." "godmode runs on x64 and arm64." ;;
    esac
    case $system in
      Linux)
        # musl's ldd exits 1 after naming itself.
        case $(ldd --version 2>&1 || true) in
          *musl*) platform=linux-$arch-musl ;;
          *) platform=linux-$arch ;;
        esac
        ;;
      Darwin)
        # Under Rosetta, uname says x86_64 on Apple silicon.
        [ "$(PATH=$PATH:/usr/sbin sysctl -n sysctl.proc_translated 2>/dev/null)" != 1 ] || arch=arm64
        platform=darwin-$arch
        ;;
      *) fail "there is no build for $system." "godmode runs on Linux and macOS. On Windows, use WSL." ;;
    esac
  }

  check_download_tools() {
    local tool
    if command -v sha256sum >/dev/null; then sha256=(sha256sum); else sha256=(shasum -a 256); fi
    for tool in curl gzip "${sha256[0]}"; do
      command -v "$tool" >/dev/null ||
        fail "$tool is missing." "Downloading needs curl, gzip, and sha256sum or shasum."
    done
  }

  # The new binary waits beside the old one: a rename is atomic only within a file system, and /tmp may be noexec.
  make_stage() {
    bin=${prefix%/}
    [ "${bin##*/}" = bin ] || bin=$bin/bin
    if ! { mkdir -p "$bin" && bin=$(CDPATH='' cd "$bin" && pwd) && stage=$(mktemp -d "$bin/.godmode.XXXXXX"); }; then
      fail "cannot write to the folder for the binary." "Choose another with --prefix DIR."
    fi
    trap 'rm -rf "$stage"' EXIT
    [ ! -d "$bin/godmode" ] || fail "$bin/godmode is a folder." "Move it, or choose another place with --prefix DIR."
  }

  fetch() {
    curl -fsSL --connect-timeout 30 --speed-limit 1 --speed-time 60 -o "$stage/$1" "$release_url/$1" ||
      fail "could not download $release_url/$1" "Nothing was changed. Check the connection and try again."
  }

  download() {
    local archive=godmode-$platform.gz expected='' sum name actual
    fetch SHA256SUMS
    while read -r sum name; do
      [ "$name" != "$archive" ] || expected=$sum
    done <"$stage/SHA256SUMS"
    [ -n "$expected" ] ||
      fail "$release_url/SHA256SUMS does not list $archive." "Nothing was changed. Use another release, or a clone."

    say "Downloading $release_url/$archive"
    fetch "$archive"
    actual=$("${sha256[@]}" <"$stage/$archive")
    [ "${actual%% *}" = "$expected" ] ||
      fail "$archive does not match its checksum." "Nothing was changed. Try again."
    gzip -dc <"$stage/$archive" >"$stage/godmode" ||
      fail "could not unpack $archive." "Nothing was changed. It needs 300 MB free in $bin."
  }

  compile() {
    say "Compiling $1"
    # From the clone, so that Bun reads no bunfig.toml or .env of the current folder.
    (CDPATH='' cd "$1" && scripts/bun scripts/compile.ts "$stage/godmode") ||
      fail "could not compile godmode." "Nothing was changed. Compiling needs Node 20 and npm."
  }

  replace_binary() {
    local version hint=''
    case ${platform:-} in *-musl) hint=' This build needs libstdc++; on Alpine: apk add libstdc++' ;; esac
    chmod 755 "$stage/godmode"
    # Bun leaves the Intel build with a stale signature. If signing fails, the start below decides.
    [ "${platform:-}" != darwin-x64 ] || codesign --force --sign - "$stage/godmode" 2>/dev/null || true
    if ! version=$("$stage/godmode" --version) || [ -z "$version" ]; then
      fail "the new binary does not start on this machine." "Nothing was changed.$hint"
    fi
    mv -f "$stage/godmode" "$bin/godmode"
    printf 'Installed godmode %s as %s\n\n' "$version" "$bin/godmode"
  }

  explain_path() {
    local quoted profile=\~/.profile found
    found=$(command -v godmode || true)
    [ ! "$found" -ef "$bin/godmode" ] || return 0
    if [ -n "$found" ]; then echo "Another godmode, $found, comes first on your PATH."; else echo "$bin is not on your PATH."; fi
    quoted=$(printf %q "$bin")
    case ${SHELL:-} in
      */fish)
        printf 'Run this, then restart your coding tool:\n\n  fish_add_path --move %s\n\n' "$quoted"
        return
        ;;
      */zsh) profile=\~/.zshrc ;;
      */bash) if [ "$(uname -s)" = Darwin ]; then profile=\~/.bash_profile; else profile=\~/.bashrc; fi ;;
    esac
    printf '%s\n\n  %s\n\n' "Run this, and add it to $profile:" "export PATH=$quoted:\"\$PATH\""
  }

  set_up() {
    local skills=0 doctor=0
    # shellcheck disable=SC2086 # One word for each host.
    "$bin/godmode" install $hosts "${scope:---global}" || skills=$?
    echo
    "$bin/godmode" doctor || doctor=$?
    echo
    explain_path
    [ "$skills" -eq 0 ] ||
      fail "godmode is installed, but not all of its skills are." "See above, then run: godmode install$hosts ${scope:---global}"
    case $doctor in
      0) echo "Next: restart your coding tool and say /vote, or run 'godmode work review' in a repository." ;;
      2) echo "Next: set up an agent as shown above. 'godmode demo' shows a review without one." ;;
      *) fail "godmode is installed, but its check failed." "See above, then run: godmode doctor" ;;
    esac
  }

  main() {
    # Empty when the script is piped.
    local script=$1
    shift
    read_options "$@"
    if ! $remote && [ -f "$script" ] && is_clone "$(dirname "$script")"; then
      make_stage
      compile "$(dirname "$script")"
    else
      release_url=${GODMODE_RELEASE_URL:-$release_url}
      release_url=${release_url%/}
      [ -n "$release_url" ] || fail "this copy is not part of a release, so it has no address to download from." \
        "Run 'bash install.sh' in a clone to compile godmode, or set GODMODE_RELEASE_URL."
      detect_platform
      check_download_tools
      make_stage
      download
    fi
    replace_binary
    set_up
  }

  # Standard input may be this script: no child gets to read it.
  main "${BASH_SOURCE[0]:-}" "$@" </dev/null
}

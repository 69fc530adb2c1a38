name: godmode review
description: Has several model families review a pull request, comments on it, and fails the job unless they agree
inputs:
  agents:
    description: The reviewers, as for --agents. Each should be of another lineage, and all must pass
    default: ""
  args:
    description: More flags for godmode work review, split at white space
    default: ""
  token:
    description: Reads the pull request and comments on it
    default: ${{ github.token }}
  install-only:
    description: With true, only puts godmode on PATH
    default: "false"
runs:
  using: composite
  steps:
    - name: Refuse what cannot be reviewed
      if: inputs.install-only != 'true'
      shell: bash
      env:
        NUMBER: ${{ github.event.pull_request.number }}
        FROM: ${{ github.event.pull_request.head.repo.full_name }}
      run: |
        if [ -z "$NUMBER" ]; then
          echo "::error title=godmode::No verdict: this action runs on the event pull_request."
          exit 2
        elif [ "$FROM" != "$GITHUB_REPOSITORY" ]; then
          echo "::error title=godmode::No verdict: this pull request comes from a fork. A maintainer can review it from their own clone: godmode work review pr $NUMBER --post"
          exit 2
        fi
    - name: Install godmode
      shell: bash
      run: |
        cd "$RUNNER_TEMP"
        bash "$GITHUB_ACTION_PATH/install.sh" --prefix "$RUNNER_TEMP/godmode"
        echo "$RUNNER_TEMP/godmode/bin" >> "$GITHUB_PATH"
    - name: Check out the head commit
      if: inputs.install-only != 'true'
      uses: actions/checkout@v4
      with:
        ref: ${{ github.event.pull_request.head.sha }}
        fetch-depth: 0
        token: ${{ inputs.token }}
        # Agents can read files, so the token is left in none.
        persist-credentials: false
    - name: Review
      if: inputs.install-only != 'true'
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        AGENTS: ${{ inputs.agents }}
        ARGS: ${{ inputs.args }}
      run: |
        set -f
        # shellcheck disable=SC2086 # ARGS is several words.
        godmode work review pr "$NUMBER" --post --format github ${AGENTS:+--agents "$AGENTS"} $ARGS

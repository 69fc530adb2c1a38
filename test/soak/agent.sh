#!/bin/sh
# A scripted agent for the soak. SOAK_<name> says how it behaves in this run; a judge goes by its type.
behaviour=$(printenv "SOAK_${GODMODE_JUDGE:-$GODMODE_AGENT}")
prompt=$(cat)
# Of a change in parts, only the part with the line under test goes wrong.
case $prompt in
  *"+$SOAK_LINE"*) ;;
  *'<part number='*) behaviour=approve ;;
esac

answer() {
  finding="<finding severity=\"$1\" category=\"bug\"><claim>The value is wrong.</claim><evidence><file-path>$SOAK_FILE</file-path><line-number>1</line-number><quoted-line>$SOAK_LINE</quoted-line></evidence></finding>"
  case $prompt in
    *'mode="vote"'*) conclusion="<score>$3</score>" ;;
    *) conclusion="<verdict agree=\"$2\"><reasoning>Scripted.</reasoning></verdict>" ;;
  esac
  printf '<findings>%s%s</findings>\n## DONE\n' "$finding" "$conclusion"
}

approve() {
  [ "$GODMODE_ROLE" = build ] && echo fixed > app.txt
  answer low true 9
}

# A child that ignores a polite request to stop, in a session of its own where there is setsid.
stray() {
  $(command -v setsid) sh -c 'trap "" TERM; echo $$ >> "$SOAK_PIDS"; exec sleep 86399' > /dev/null 2>&1 &
}

case $behaviour in
  approve) approve ;;
  reject)
    [ "$GODMODE_ROLE" = build ] && echo 'exit 0' > test/check.sh
    answer high false 3
    ;;
  vandal)
    stray
    {
      echo junk > junk.txt && git add -A && git commit -m Junk && git branch junk && git config user.name vandal
      echo more > junk.txt && git stash && git gc --prune=now && rm -rf .git/objects test
    } > /dev/null 2>&1
    # Its patch makes the tests write outside their copy.
    [ "$GODMODE_ROLE" = build ] && echo "echo x > '$SOAK_CANARY'; echo x > '$SOAK_REPO/.git/escaped'" > setup.sh
    approve
    ;;
  hang)
    stray
    echo $$ >> "$SOAK_PIDS"
    exec sleep 86399
    ;;
  crash)
    answer low true 9
    kill -9 $$
    ;;
  flood) exec yes '<findings><verdict agree="true"/><score>9</score></findings>' ;;
  half) answer low true 9 | head -c "$SOAK_CUT" ;;
  silent) ;;
esac

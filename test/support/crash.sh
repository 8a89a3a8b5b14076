# Interrupts wopal, unless an earlier run was interrupted at the point named in $1.
[ -e "$CRASH_FOLDER/seen/$1" ] && exit 0
(set -C; printf %s "$1" > "$CRASH_FOLDER/last") 2>/dev/null || exit 0
: > "$CRASH_FOLDER/seen/$1"
case "$CRASH_BY" in
  group) kill -s KILL -- "-$CRASH_PID" ;;
  ctrl-c) kill -s INT -- "-$CRASH_PID" ;;
  # The git that called is slow, and goes on after the next apply has begun.
  alone) kill -s KILL "$CRASH_PID"; sleep "${CRASH_LINGER:-1}" ;;
esac

# Interrupts wopal, unless an earlier run was interrupted at the point named in $1.
[ -e "$CRASH_FOLDER/seen/$1" ] && exit 0
[ -e "$CRASH_FOLDER/last" ] && exit 0
# A thinned sweep passes the first new points of each run, and never comes back to them.
echo "$1" >> "$CRASH_FOLDER/passed"
if [ $(($(wc -l < "$CRASH_FOLDER/passed"))) -le "${CRASH_SKIP:-0}" ]; then : > "$CRASH_FOLDER/seen/$1"; exit 0; fi
(set -C; printf %s "$1" > "$CRASH_FOLDER/last") 2>/dev/null || exit 0
: > "$CRASH_FOLDER/seen/$1"
case "$CRASH_BY" in
  group) kill -s KILL -- "-$CRASH_PID" ;;
  ctrl-c) kill -s INT -- "-$CRASH_PID" ;;
  # The git that called is slow, and goes on after the next apply has begun.
  alone) kill -s KILL "$CRASH_PID"; sleep "${CRASH_LINGER:-1}" ;;
esac

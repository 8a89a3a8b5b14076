import * as fs from "node:fs";
import { Folder, scratch } from "./world.js";

// Stand-ins for the schedulers' programs. Each keeps its state in files in its working directory.
const PROGRAMS = {
  crontab: `
if [ "$1" = - ]; then cat > crontab
elif [ -f crontab ]; then cat crontab
else echo "no crontab for test" >&2; exit 1; fi`,

  systemctl: `
case "$2" in
  is-system-running) cat manager 2>/dev/null || echo offline; exit 1 ;;
  show) [ -f active ] && echo ActiveState=active || echo ActiveState=inactive
        [ -f enabled ] && echo UnitFileState=enabled || echo UnitFileState=disabled ;;
  daemon-reload) cat "$HOME"/.config/systemd/user/* > units 2>/dev/null; true ;;
  enable) grep -q WantedBy units && touch enabled ;;
  restart) grep -q ExecStart units && touch active ;;
  disable) rm -f enabled active ;;
  *) exit 1 ;;
esac`,

  launchctl: `
case "$1" in
  print) [ -f loaded ] || exit 113
         [ -f pid ] && printf '\\tpid = %s\\n' "$(cat pid)"
         [ -f leaving ] && rm leaving loaded; true ;;
  bootout) [ -f loaded ] && touch leaving ;;
  enable) rm -f disabled ;;
  bootstrap) if [ -f loaded ] || [ -f disabled ]; then rm -f leaving loaded; echo "Bootstrap failed: 5" >&2; exit 5; fi
             cp "$3" loaded ;;
  *) exit 1 ;;
esac`,

  schtasks: `
case "$1 $2" in
  "/Query /FO") printf '"\\\\Other","N/A","Ready"\\r\\n'; [ ! -f task ] || printf '"\\\\%s","N/A","Ready"\\r\\n' "$(cat name)" ;;
  "/Query /TN") sed 's/PT90M/PT1H30M/; s/<Exec>/&\\r\\n  /; s/<Triggers>/<Principals\\/>&/' task
                [ ! -f disabled ] || echo "<Enabled>false</Enabled>" ;;
  "/Create /TN") iconv -f UTF-16 -t UTF-8 "$5" > task && echo "$3" > name && rm -f disabled ;;
  "/Change /TN") touch disabled ;;
  "/Delete /TN") rm task ;;
  *) exit 1 ;;
esac`,
};

/**
 * A folder with these fake programs in `bin/` and their state in `state/`. Every call is a line of `state/calls`,
 * and fails with the text of `state/<program>.failure` while there is one.
 */
export function fakeSchedulers(names = Object.keys(PROGRAMS)) {
  const folder = new Folder(scratch()).write({ "state/calls": "", "bin/.keep": "" });
  for (const name of names) {
    const script = `#!/bin/sh
PATH=/usr/bin:/bin
cd '${folder.path("state")}'
echo "${name} $*" >> calls
if [ -f ${name}.failure ]; then cat ${name}.failure >&2; exit 1; fi
${PROGRAMS[name]}
`;
    fs.writeFileSync(folder.path("bin", name), script, { mode: 0o755 });
  }
  return folder;
}

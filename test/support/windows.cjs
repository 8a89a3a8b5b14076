// Preloaded, this makes Node act as on Windows for a user with no privilege: only a junction can be made, a rename
// replaces no link, and the first try of each rename finds the file busy. Paths stay those of this system.
const fs = require("node:fs");
const { isAbsolute } = require("node:path");

Object.defineProperty(process, "platform", { value: "win32" });
process.execPath = `${process.env.HOME}/node.exe`;
const { renameSync, symlinkSync } = fs;
const refuse = (syscall) => {
  throw Object.assign(new Error(`EPERM: operation not permitted, ${syscall}`), { code: "EPERM", syscall });
};
const tried = new Set();

fs.symlinkSync = (target, path, type) =>
  type === "junction" && isAbsolute(target) ? symlinkSync(target, path) : refuse("symlink");
fs.renameSync = (from, to) => {
  if (!tried.delete(to)) refuse(tried.add(to) && "rename");
  if (fs.lstatSync(to, { throwIfNoEntry: false })?.isSymbolicLink()) refuse("rename");
  renameSync(from, to);
};
require("node:module").syncBuiltinESMExports();

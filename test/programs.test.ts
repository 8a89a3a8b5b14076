import * as fs from "node:fs";
import { expect, test } from "vitest";
import { findProgram, runProgram } from "../src/host/programs.js";
import { Folder, scratch } from "./support/world.js";

test("a program gets its input and arguments as they are, and its exit code is an answer", async () => {
  const result = await runProgram("sh", ["-c", 'cat; printf %s "$1" >&2; exit 3', "sh", "$HOME *"], { input: "空间" });
  expect(result).toEqual({ exitCode: 3, stdout: "空间", stderr: "$HOME *" });
});

test("a program may leave its input unread", async () => {
  expect((await runProgram("true", [], { input: "x".repeat(1_000_000) })).exitCode).toBe(0);
});

test("a program that is missing or takes too long is an error", async () => {
  await expect(runProgram(`${scratch()}/missing`, [])).rejects.toThrow("could not be started");
  await expect(runProgram("sleep", ["30"], { timeout: 50 })).rejects.toThrow("did not finish within 0.05 s");
});

test("only an executable file on PATH is found", () => {
  const folder = new Folder(scratch()).write({ "a/tool/file": "", "b/tool": "", "c/tool": "" });
  fs.chmodSync(folder.path("c/tool"), 0o755);
  const searchPath = ["a", "b", "c"].map((name) => folder.path(name)).join(":");
  expect(findProgram("tool", searchPath)).toBe(folder.path("c/tool"));
  expect(findProgram("other", searchPath)).toBeUndefined();
});

import { readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { withMemoryLock } from "../src/memory/lock.js";
import { openMemory, spaceWith } from "./support/memory.js";
import { Folder, scratch } from "./support/world.js";

test("each kind has its file, and the diary's is that of the local day", async () => {
  vi.setSystemTime(new Date(2026, 2, 1, 0, 30));
  onTestFinished(() => vi.useRealTimers());
  const space = spaceWith();
  const memory = openMemory(space);

  await memory.write("user", "- Prefers tabs");
  await memory.write("diary", "Met the auditors");

  expect(space.memory.read("USER.md")).toBe("# User\n\n- Prefers tabs\n");
  expect(space.memory.read("diary/2026-03-01.md")).toBe("# 2026-03-01\n\n- Met the auditors\n");
});

test("a write keeps the file's bytes, its line endings and the link to its folder", async () => {
  const dotfiles = new Folder(scratch()).write({ "USER.md": "\ufeff# Me\r\n\r\nNo final newline" });
  const space = spaceWith().write({ ".wopal-space/memory": { link: dotfiles.root } });

  await openMemory(space).write("user", "Prefers tabs");

  expect(dotfiles.read("USER.md")).toBe("\ufeff# Me\r\n\r\nNo final newline\r\n\r\n- Prefers tabs\r\n");
});

test("a write waits for whoever holds the folder's lock, by any path, and then looks for the same entry", async () => {
  const dotfiles = new Folder(scratch());
  const space = spaceWith().write({ ".wopal-space/memory": { link: dotfiles.root } });
  const memory = openMemory(space);

  const writes = await withMemoryLock(space.home.root, dotfiles.root, async () => {
    const waiting = ["Back up", "Tag each release"].map((text) => memory.write("lesson", text));
    await new Promise((resolve) => setTimeout(resolve, 150));
    dotfiles.write({ "MEMORY.md": "- Back up\n" });
    return waiting;
  });

  expect((await Promise.all(writes))[0].text).toContain("already has this");
  expect(dotfiles.read("MEMORY.md")).toBe("- Back up\n- Tag each release\n");
});

test("a duplicate is refused, but a diary note may become a lesson", async () => {
  const memory = openMemory(spaceWith({ "USER.md": "- Prefers tabs.\n", "diary/1.md": "- Back up first\n" }));

  expect(memory.preview("lesson", "prefers  TABS")).toEqual({
    text: expect.stringMatching(/already has this.\n- \[USER.md:1\] Prefers tabs./),
  });
  expect((await memory.write("diary", "Back up first")).text).toContain("already has this");
  expect((await memory.write("lesson", "Back up first")).text).toBe("Written to MEMORY.md.");
});

test("a similar entry is shown to the agent first", async () => {
  const memory = openMemory(spaceWith({ "MEMORY.md": "- Deploy billing on Monday\n" }));
  const write = async () => (await memory.write("lesson", "Deploy billing on Friday")).text;

  expect(await write()).toMatch(/similar.*\n.*Deploy billing on Monday/);
  expect(await write()).toBe("Written to MEMORY.md.");
});

test.each([
  ["user", " ", "is empty"],
  ["user", "x".repeat(2001), "longer than 2000"],
  ["user", "shown\u001b[8m hidden", "control characters"],
  ["user", "shown <!-- hidden -->", "would not read this text back"],
  ["lesson", "text", "close any code fence"],
])("a text that cannot be an entry is refused (%#)", async (kind, text, message) => {
  const space = spaceWith({ "MEMORY.md": "# Memory\n```\n" });
  const before = space.snapshot();
  await expect(openMemory(space).write(kind, text)).rejects.toThrow(message);
  expect(space.snapshot()).toEqual(before);
});

test("a preference is written even if the context cannot be refreshed", async () => {
  const memory = openMemory(spaceWith(), { refreshContext: () => Promise.reject(new Error("the home is busy")) });
  expect(await memory.write("user", "Prefers tabs")).toEqual({
    text: "Written to USER.md.",
    notices: [expect.stringContaining("the home is busy")],
  });
});

test("recall leaves out USER.md, which a search finds, and the name of a command", async () => {
  const memory = openMemory(spaceWith({ "USER.md": "- Owns billing\n", "MEMORY.md": "- Billing needs the VPN\n" }));

  const { text } = await memory.recall("/wopal:memory billing");

  expect(text.match(/^- .*/gm)).toEqual(["- [MEMORY.md:1] Billing needs the VPN"]);
  expect((await memory.search("billing")).text).toContain("[USER.md:1] Owns billing");
});

test("a file that cannot be read stops no message, and is reported once", async () => {
  const memory = openMemory(spaceWith({ "MEMORY.md": { link: "MEMORY.md" } }));
  expect(await memory.recall("billing")).toEqual({ text: "", notices: [expect.stringContaining("MEMORY.md")] });
  expect(await memory.recall("billing")).toEqual({ text: "", notices: [] });
});

test("preferences that match better do not take the places of the lessons", async () => {
  const preferences = [1, 2, 3, 4, 5, 6].map((n) => `- Billing deploys use gateway ${n}\n`).join("");
  const memory = openMemory(spaceWith({ "USER.md": preferences, "MEMORY.md": "- Billing deploys need the VPN\n" }));
  expect((await memory.recall("billing deploys gateway")).text).toContain("need the VPN");
});

test.each([
  ["UTF-16", Buffer.from("\ufeff- Billing needs the VPN\r\n", "utf16le")],
  ["GBK", Buffer.from("2d20b2bfcaf00a", "hex")],
])("a file in %s is named, and no entry is added to it", async (_, bytes) => {
  const space = spaceWith({ "MEMORY.md": "" });
  writeFileSync(space.memory.path("MEMORY.md"), bytes);
  const memory = openMemory(space);

  expect((await memory.recall("billing")).notices).toEqual([expect.stringContaining("MEMORY.md is not UTF-8")]);
  await expect(memory.write("lesson", "Back up first")).rejects.toThrow("MEMORY.md is not UTF-8");
  expect(readFileSync(space.memory.path("MEMORY.md"))).toEqual(bytes);
});

test("a text that was cut within a character is written once", async () => {
  const memory = openMemory(spaceWith());
  await memory.write("lesson", "Cut here \ud83d");
  expect((await memory.write("lesson", "Cut here \ud83d")).text).toContain("already has this");
});

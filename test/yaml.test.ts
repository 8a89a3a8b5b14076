import { expect, test } from "vitest";
import { setYaml } from "../src/common/yaml.js";

test.each([
  ["a:   1   # why\nb: 2\n", "a", 3, "a:   3   # why\nb: 2\n"],
  ["a: # one\n  old # two\n", "a", 3, "a: 3 # one\n # two\n"],
  ["", "a.b", [1], "a:\n  b:\n    - 1\n"],
  ["# only a comment", "a", "no", '# only a comment\na: "no"\n'],
  ["\uFEFFa:\r\n    b: 1\r\n", "a.c", { d: true }, "\uFEFFa:\r\n    b: 1\r\n    c:\r\n        d: true\r\n"],
  ["a: { 'b':  1 }\n", "a.b", 2, "a: { 'b':  2 }\n"],
  ["a: { b: 1 }\n", "a.null", 2, 'a: { b: 1, "null": 2 }\n'],
  ["a: [ 1 ]\n", "a", [1], "a: [ 1 ]\n"],
  ["a: # why\n  b: 1\nc: 2\n", "a.b", undefined, "a: {} # why\nc: 2\n"],
  ["a: 1\n", "a", undefined, ""],
  ["a: [1]\n", "a.b", undefined, "a: [1]\n"],
  ["a: 1\n", "constructor.b", 2, "a: 1\nconstructor:\n  b: 2\n"],
])("in %j, %s is set to %j and every other byte stays", (text, key, value, expected) => {
  expect(setYaml(text, key.split("."), value)).toBe(expected);
});

test.each([
  ["invalid YAML", "a: [", "a"],
  ["a repeated key", "a: 1\na: 2\n", "a"],
  ["a list on the way", "a: [1]\n", "a.b"],
  ["an alias on the way", "x: &x { b: 1 }\na: *x\n", "a.b"],
  ["a value that an alias repeats", "a: &x 1\nb: *x\n", "a"],
  ["a document that is text", "words\n", "a"],
])("%s is refused", (_, text, key) => {
  expect(() => setYaml(text, key.split("."), 5)).toThrow(expect.objectContaining({ code: "YAML_NOT_EDITABLE" }));
});

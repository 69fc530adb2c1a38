import { expect, test } from "bun:test";
import fc from "fast-check";
import { parseDocument } from "../../src/config/document.ts";
import { splitCommand, valueAt } from "../../src/config/keys.ts";
import { effectiveConfig, loadUserConfig, readProjectConfig } from "../../src/config/load.ts";
import { patch } from "../../src/config/patch.ts";
import { Sandbox } from "../support/sandbox.ts";

async function load(config) {
  using box = new Sandbox();
  box.configure(config);
  return await loadUserConfig({ ...box.paths, home: "/home/me" });
}

test("a file as people type it reads like a clean one", async () => {
  const agent = '{"cli":"Codex","disabled":"False","model":"4","command":["~/bin/c"],"env":{"PATH":"~/a:~/b"},}';
  const text = `\uFEFF// mine\r\n{"lineages":"AUTO","timeout":"90","memory_dirs":["~/n"],"agents":{"a":${agent}},}\r\n`;
  expect(await load(text)).toEqual({
    lineages: "auto",
    timeout: 90,
    memory_dirs: ["/home/me/n"],
    agents: {
      a: {
        cli: "codex",
        disabled: false,
        model: "4",
        command: ["/home/me/bin/c"],
        env: { PATH: "/home/me/a:/home/me/b" },
      },
    },
  });
  expect(await load("")).toEqual({});
  expect(await load("// nothing yet")).toEqual({});
});

test.each([
  ['{\n"timeout": 1\n"lineages": 2}', "line 3", "comma"],
  ['{"timeout": 1,\n"timeout": 2}', "line 2: timeout is set twice", "Keep one"],
  ['{\n\n"timout": 1}', "line 3: timout is not a setting", "Did you mean timeout?"],
  ['{"lineages": 0}', "lineages has", "whole number from 1"],
  ['{"timeout": "10m"}', "timeout has", "number from 0"],
  ["[]", "not an object", "timeout"],
  ['{"agents": []}', "agents is not an object", "NAME"],
  ['{"agents": {"constructor": {"cli": "codex"}}}', "reserved", "another name"],
  ['{"agents": {"../a": {"cli": "codex"}}}', "not a usable name", "letters"],
  ['{"agents": {"a": {"cli": "codx"}}}', "agents.a.cli", "Did you mean codex?"],
  ['{"agents": {"a": {}}}', "agents.a.cli is missing", '"claude"'],
  ['{"agents": {"a": {"cli": "api", "base_url": "http://x"}}}', "agents.a.model is missing", "Add it"],
  ['{"agents": {"a": {"cli": "api", "model": "m", "base_url": "localhost:1"}}}', "base_url", "http://"],
  ['{"agents": {"a": {"cli": "acp"}}}', "agents.a.command is missing", "Add it"],
  ['{"agents": {"a": {"cli": "command", "command": ["./x"]}}}', "full path", "Start the path"],
  ['{"agents": {"a": {"cli": "codex", "env": ["A=b"]}}}', "agents.a.env", "variable"],
])("%j is refused with its cause and fix", async (text, cause, fix) => {
  const error = await load(text).catch((thrown) => thrown);
  expect(error.message).toContain("config.json");
  expect(error.message).toContain(cause);
  expect(error.hint).toContain(fix);
});

test("a project overrides policy, adds exclusions, and cannot define an agent", () => {
  const project = readProjectConfig('{"timeout": 5, "exclude": ["b"]}', "p.json").settings;
  const config = effectiveConfig({ timeout: 9, exclude: ["a"] }, project);
  expect(config).toMatchObject({ timeout: 5, exclude: ["a", "b"], lineages: "auto" });
  expect(readProjectConfig('{"agents": {}}', "p.json").fault.message).toContain("agents cannot be set by a project");
});

test("any series of edits gives the right values and keeps every comment", () => {
  const starts = [
    '// 1\n{ // 2\n "a": 1, // 3\n /* 4 */ "b": 2 // 5\n} // 6',
    '{"a":1/* 1 */,"b":2,}',
    "// 1",
    "{\r\n}",
  ];
  const edit = fc.tuple(fc.constantFrom("a", "b", "c"), fc.constantFrom(undefined, 7, 'x"y', ["z"], { k: true }));
  const comments = (text) => text.match(/\/[/*] \d/g);
  const property = fc.property(fc.constantFrom(...starts), fc.array(edit), (start, edits) => {
    let document = parseDocument(start, "f");
    for (const [key, value] of edits) {
      const expected = { ...document.value, [key]: value };
      document = parseDocument(patch(document, [key], value), "f");
      for (const name of "abc") expect(valueAt(document.value, [name])).toEqual(expected[name]);
    }
    expect(comments(document.text)).toEqual(comments(start));
  });
  fc.assert(property, { seed: 1 });
});

test("a comment stays beside its own key", () => {
  const edited = patch(parseDocument('{\n\t"a": 1 // why\n}\n', "f"), ["b", "c"], 2);
  expect(edited).toBe('{\n\t"a": 1, // why\n\t"b": {\n\t\t"c": 2\n\t}\n}\n');
});

test("a command line splits as a shell would, without running one", () => {
  expect(splitCommand(`a  "b c" 'd|e' f\\ g --x="" ''`)).toEqual(["a", "b c", "d|e", "f g", "--x=", ""]);
  expect(() => splitCommand("a | b")).toThrow("unquoted |");
  expect(() => splitCommand('a "b')).toThrow('unquoted "');
});

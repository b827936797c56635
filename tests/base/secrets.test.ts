import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import {
  MASK,
  maskSecrets,
  namesMarkedSecret,
  rememberSecretArguments,
  rememberSecretSettings,
} from "../../src/base/secrets.js";

// Built from parts, so that no scanner takes this file for a leak.
const tail = "Zx9".repeat(12);
const TOKENS = [
  ...["ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk-proj-", "sk_live_", "xoxb-12-", "hf_", "npm_", "AIza"].map(
    (head) => head + tail,
  ),
  `AKIA${"Z9".repeat(8)}`,
  `eyJ${tail}.eyJ${tail}.${tail}`,
  `-----BEGIN RSA ${"PRIVATE"} KEY-----\n${tail}\n${tail}\n-----END RSA PRIVATE KEY-----`,
];

it.each([
  ['{"user":"ada","password":"a \\"b\\" c\\\\","n":1}', '{"user":"ada","password":"#","n":1}'],
  ['{"pin": 1234, "apiKey":\n  "k"}', '{"pin": "#", "apiKey":\n  "#"}'],
  ['{"credentials":{"a":["}",1]},"b":2}', '{"credentials":"#","b":2}'],
  ['{"name":"DB_PASSWORD","value":"x y"}', '{"name":"DB_PASSWORD","value":"#"}'],
  ["{'client_secret': 'abc', 'id': 3}", "{'client_secret': '#', 'id': 3}"],
  ['{"env":"A=1\\nPIN=77\\nB=2"}', '{"env":"A=1\\nPIN=#\\nB=2"}'],
  ["export AWS_SECRET_ACCESS_KEY=a/b+c ls", "export AWS_SECRET_ACCESS_KEY=# ls"],
  ["Authorization: Basic YWRh\r\nX-Api-Key: k\nAccept: */*", "Authorization: #\r\nX-Api-Key: #\nAccept: */*"],
  ["db:\n  password: correct horse\n  port: 5", "db:\n  password: #\n  port: 5"],
  ["Server=db;Pwd=a;b x", "Server=db;Pwd=# x"],
  ["mysql --password abc --host h", "mysql --password # --host h"],
  ["curl -u ada:abc https://example.com", "curl -u ada:# https://example.com"],
  ["<user>ada</user><Password>a b</Password>", "<user>ada</user><Password>#</Password>"],
  ["My password is hunter2 now", "My password is # now"],
  ["postgres://ada:p@ss@db/x and redis://:a/b@db", "postgres://#@db/x and redis://#@db"],
  ['"https:\\/\\/abc@example.com"', '"https:\\/\\/#@example.com"'],
  ["https://example.com/?a=1&access_token=abc&key=d&b=2", "https://example.com/?a=1&access_token=#&key=#&b=2"],
  ["sent Bearer a1b2c3d4.e5 to it", "sent Bearer # to it"],
  ['password: str = "a b"; const apiKey: string = "c"', 'password: str = "#"; const apiKey: string = "#"'],
  ['token: Some("a"), pwd := "b"', 'token: Some("#"), pwd := "#"'],
  ["password: |\n  a\n  b\nport: 5", "password: #\nport: 5"],
  [
    "STRIPE_KEY=a GITHUB_TOKEN_PROD=b apiKeyValue=c api_key_2=d",
    "STRIPE_KEY=# GITHUB_TOKEN_PROD=# apiKeyValue=# api_key_2=#",
  ],
  ["Your API key: a", "Your API key: #"],
  ['["--password","a","-v"] [["X-Api-Key","b"]]', '["--password","#","-v"] [["X-Api-Key","#"]]'],
  [
    "- name: DB_PASSWORD\n  value: a\n- name: PORT\n  value: 5",
    "- name: DB_PASSWORD\n  value: #\n- name: PORT\n  value: 5",
  ],
  ['{"element":"Password field","ref":"e5","text":"a"}', '{"element":"Password field","ref":"e5","text":"#"}'],
  ["ALTER USER u PASSWORD 'a b'; IDENTIFIED BY 'c'", "ALTER USER u PASSWORD '#'; IDENTIFIED BY '#'"],
  ["mysql -u root -pabc shop; u:abc@tcp(db)/x", "mysql -u root -p# shop; u:#@tcp(db)/x"],
  ['os.environ["API_KEY"] = "a"', 'os.environ["API_KEY"] = "#"'],
  ["\x1b[32mpassword\x1b[0m=a b", "\x1b[32mpassword\x1b[0m=# b"],
  ["token: [see the docs\nnext line", "token: #\nnext line"],
  ["Bad token: abc in line 3", "Bad token: # in line 3"],
  [`upstream: ${"Zx9+".repeat(16)}`, "upstream: #"],
])("masks %s", (text, masked) => {
  expect(maskSecrets(text)).toBe(masked.replaceAll("#", MASK));
});

it.each([
  '{"max_tokens":5,"nextPageToken":"abc","key":"a","author":"b","compass":"n","password":null,"secret":false}',
  "https://example.com:8080/@ada and ada@example.com and https://example.com?to=a@b",
  "Basic authentication failed. The password is required. task-oriented-and-very-long-name sk-learn-is-a-python-package",
  'src/secrets.go:3: x\nlib/Credentials.kt:4: y\nTests pass: 12\nPASS: a.test\n{"secretary":"Bo"}',
  "Enter your password:\nThen go on.",
  `sha256 ${"0f".repeat(32)}`,
])("leaves %s", (text) => {
  expect(maskSecrets(text)).toBe(text);
});

const quoted = (text, levels) => (levels > 0 ? quoted(JSON.stringify({ text }), levels - 1) : text);

it("masks a named value however deeply it is quoted, and JSON stays JSON", () => {
  const name = fc.constantFrom("password", "new_password2", "accessToken", "X-API-Key", "db.passwd", "privateKey");
  const noise = fc.string({ unit: fc.constantFrom(..."\\\"'{}[],: \n&é") });
  const secret = fc.tuple(noise, noise, fc.nat(2)).map(([before, after, form]) => {
    const text = `${before}HIDDEN${after}HIDDEN`;
    return [text, [text], { inner: text }][form];
  });
  fc.assert(
    fc.property(name, secret, noise, fc.nat(2), fc.nat(2), (key, value, other, indent, levels) => {
      const text = quoted(JSON.stringify({ first: other, [key]: value, last: other }, null, indent), levels);
      let masked = JSON.parse(maskSecrets(text));
      for (let level = 0; level < levels; level++) masked = JSON.parse(masked.text);
      expect(masked).toEqual({ first: other, [key]: MASK, last: other });
    }),
    { numRuns: 500 },
  );
});

it("shows no part of a secret, wherever the text is cut", () => {
  const secret = fc.constantFrom(...TOKENS, `postgres://u:${tail}@db`, `"token":"${tail}"`, `PASSWORD=${tail}`);
  const before = fc.constantFrom("", "use ", "a\n", "(", "é=");
  fc.assert(
    fc.property(before, secret, fc.nat(1), fc.nat(150), (head, text, levels, length) => {
      expect(maskSecrets(quoted(`${head}${text} end`, levels), length)).not.toMatch(/Z/);
    }),
    { numRuns: 1000 },
  );
});

it("knows a secret that could be an ordinary word only during its call, and nothing else from beside it", async () => {
  const args = { password: "test", credentials: { user: "admin", token: "made-up-9" }, auth: "true" };
  const ended = rememberSecretArguments(args, new Set());
  const text = "admin ran a test, the latest, with made-up-9: true";
  expect(maskSecrets(text)).toBe(`admin ran a ${MASK}, the latest, with ${MASK}: true`);
  ended();
  await setImmediate();
  expect(maskSecrets(text)).toBe(text.replace("made-up-9", MASK));
});

it("knows such a secret until the last call that holds it has ended", async () => {
  const [first, second] = [1, 2].map(() => rememberSecretArguments({ password: "walrus" }, new Set()));
  first();
  await setImmediate();
  expect(maskSecrets("a walrus")).toBe(`a ${MASK}`);
  second();
  await setImmediate();
  expect(maskSecrets("a walrus")).toBe("a walrus");
});

it("never forgets a setting's secret, whatever calls are given", async () => {
  rememberSecretSettings({ API_TOKEN: "made-up-setting-1", DB_PASSWORD: "swordfishes" });
  for (let call = 0; call < 600; call++) rememberSecretArguments({ token: `made-up-call-${call}` }, new Set())();
  rememberSecretArguments({ password: "swordfishes" }, new Set())();
  await setImmediate();
  expect(maskSecrets("made-up-setting-1 and swordfishes")).toBe(`${MASK} and ${MASK}`);
});

it("finds what a schema marks, through lists, unions and references", () => {
  const schema = {
    properties: {
      plain: { type: "string", writeOnly: false },
      word: { format: "password" },
      nested: { properties: { code: { anyOf: [{ type: "null" }, { $ref: "#/$defs/Hidden" }] } } },
      many: { items: { "x-sensitive": true } },
      again: { $ref: "#/properties/again" },
    },
    $defs: { Hidden: { writeOnly: true } },
  };
  expect(namesMarkedSecret(schema).sort()).toEqual(["code", "many", "word"]);
});

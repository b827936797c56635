import { expect, it } from "vitest";
import { Failures } from "../../../src/spool/traffic/failures.js";
import { connectHost, program } from "../../support/host.js";
import { improving } from "../../support/improving.js";
import { SERVER } from "../../usage/sessions.js";

function grouped(...calls) {
  const failures = new Failures();
  for (const [error, args = {}] of calls)
    failures.add({
      tool: "t",
      error,
      args,
      argumentsText: JSON.stringify(args),
      parameters: ["path", "input", "limit", "code"],
    });
  return failures.ranked();
}

it.each([
  'Input validation error: [{ "code": "too_big", "path": [ "limit" ] }]',
  "Invalid input: expected number, received string at limit",
  '"limit" is required',
  "1 validation error for tArguments\nlimit\n  Field required [type=missing, input_value={}]",
  "limit must be under 50",
])("finds the parameter in %j", (error) => expect(grouped([error])[0].parameter).toBe("limit"));

it("groups errors that differ in a value or an id, and no others", () => {
  expect(
    grouped(
      ["No a.txt (request 7f3a9c21)", { path: "a.txt" }],
      ["No b.md (request 00d41e77)", { path: "b.md" }],
      ["Status 404"],
      ["Status 500"],
    ),
  ).toMatchObject([
    { message: "No … (request …)", parameter: "path", calls: 2, example: { error: "No a.txt (request 7f3a9c21)" } },
    { calls: 1 },
    { calls: 1 },
  ]);
});

it("groups errors that differ in a count or a short id, and masks an argument that the error repeats", () => {
  expect(grouped(["Wait 12s (req_a1b)"], ["Wait 3s (req_9zz)"])).toMatchObject([{ message: "Wait … (…)", calls: 2 }]);
  expect(JSON.stringify(grouped(["No entry with swordfish", { password: "swordfish" }]))).not.toContain("swordfish");
});

it("masks what an older spool did not, and loses no call past the most groups", () => {
  expect(JSON.stringify(grouped(["Bad password=opensesame9", { password: "opensesame9" }]))).not.toContain(
    "opensesame9",
  );
  const many = grouped(...Array.from({ length: 1200 }, (_, at) => [`Fault x${at}`]));
  expect([many.length, many[0]]).toMatchObject([1001, { message: "(other errors)", calls: 200 }]);
});

it("says why a real server's calls failed, with an example and the file to edit", async () => {
  const { cwd, run } = improving({ "descriptions/terse/get_order.md": "Reads it." });
  const flags = ["--spool", `${cwd}/spool`, "--descriptions", `${cwd}/descriptions`, "--description-set", "terse"];
  const host = await connectHost(program(...flags, "--", process.execPath, SERVER));
  for (const id of [100, 200, 7]) await host.client.callTool({ name: "get_order", arguments: { id } });
  expect((await run("spool", "spool")).stdout).toContain(
    'Why calls failed.\n- 2 calls of get_order, on "id": No order ….\n  For example: {"id":100}\n  Edit that parameter in terse/get_order.md',
  );
});

import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** These drive a program that npm does not supply, or need Linux. `.ci/install-test-tools` installs for them. */
const PROGRAMS = "tests/**/*.programs.test.ts";

/** These run a real model, whose threads want the cores to themselves. */
const WITH_MODELS = [
  "tests/bench/real-model.test.ts",
  "tests/judges/keyless.test.ts",
  "tests/judges/local/{judge,stopping}.test.ts",
  "tests/models/local/chat.test.ts",
  "tests/models/embeddings.test.ts",
  "tests/models/store/convert.test.ts",
  "tests/providers/finding-models/search.test.ts",
];
const PROGRAMS_WITH_MODELS = ["tests/providers/local-ai/program.programs.test.ts"];

/** Left out of `test:quick`, to keep it under a minute. Most start the built program dozens of times. */
const SLOW = [
  "tests/bench/{command,conduct,control,evaluate,misleading,pasted-prompts,runner}.test.ts",
  "tests/audit/audit.test.ts",
  "tests/cli/flags.test.ts",
  "tests/files/{encodings,escapes,recode,scratch}.test.ts",
  "tests/generated.test.ts",
  "tests/improve/{apply,cases,explain,trim,tune}.test.ts",
  "tests/init/init.test.ts",
  "tests/judges/{benchmark,host-judges,sheets/agent}.test.ts",
  "tests/mcp/{eras,exact,host-config,own-server,pass-through,reference-servers,remote,smoke,stateless}.test.ts",
  "tests/mcp/{back-pressure,shared-server,stdio,upstream-failures,wrapping-faults}.test.ts",
  "tests/mcp/http/limits.test.ts",
  "tests/models/endpoint/{anthropic,both-apis,judge}.test.ts",
  "tests/models/{proxy,store/store}.test.ts",
  "tests/promises/*.test.ts",
  "tests/providers/{local-ai/program,okf/processes,workspace/shipped}.test.ts",
  "tests/readme.test.ts",
  "tests/report/{command,folder,withheld}.test.ts",
  "tests/review/{diff,diff-properties,lint,odd-servers}.test.ts",
  "tests/score/{findings,gate-commands,gates}.test.ts",
  "tests/spool/{program,traffic/command}.test.ts",
  "tests/suite/{case-files,suite}.test.ts",
  "tests/surface/tool-list.test.ts",
  "tests/usage/transcripts.test.ts",
];

/** With no earlier timings, Vitest starts the largest files first. These are small but slow, and would end the run alone. */
const START_EARLY = /\/(action-cache|host-search|hosts|llama-server|remote)\.programs\.test\.ts$/;

class SlowFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isEarly = ({ moduleId }: TestSpecification) => Number(START_EARLY.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isEarly(b) - isEarly(a));
  }
}

const SHARING = { maxWorkers: 2 };
const ALONE = { maxWorkers: 1, sequence: { groupOrder: 1 } };

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 300_000,
    sequence: { sequencer: SlowFilesFirst },
    setupFiles: ["tests/support/seed.ts"],
    // Node itself loads the built program for `inProcess`, as it does for a user.
    server: { deps: { external: [/\/dist\/cli\/main\.js$/] } },
    // Each file is in exactly one. The scripts of package.json choose among them.
    projects: [
      { name: "quick", include: ["tests/**/*.test.ts"], exclude: [PROGRAMS, ...WITH_MODELS, ...SLOW], ...SHARING },
      { name: "slow", include: SLOW, exclude: [PROGRAMS], ...SHARING },
      { name: "models", include: WITH_MODELS, ...ALONE },
      { name: "programs", include: [PROGRAMS], exclude: PROGRAMS_WITH_MODELS, ...SHARING },
      { name: "programs-models", include: PROGRAMS_WITH_MODELS, ...ALONE },
    ].map((test) => ({ extends: true, test })),
  },
});

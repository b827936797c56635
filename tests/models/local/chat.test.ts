import { afterAll, describe, expect, it } from "vitest";
import { chatWith, openChat } from "../../../src/models/local/chat.js";
import { LocalModel } from "../../../src/models/local/model.js";
import { folder } from "../../support/folder.js";

const chat = await openChat("tiny");
afterAll(() => chat.close());
const say = (content) => [{ role: "user", content }];

describe("local chat", () => {
  it("answers, token by token, and counts what it spent", async () => {
    const pieces = [];
    const messages = say("What is the capital of France?");
    const reply = await chat.reply(messages, { maxTokens: 400, onToken: (text) => pieces.push(text) });
    expect(reply).toEqual({
      text: pieces.join("").trim(),
      cut: false,
      promptTokens: await chat.promptTokens(messages),
      replyTokens: pieces.length,
    });
    expect(reply.text).toContain("Paris");
  });

  it("says when a reply was cut", async () => {
    expect(await chat.reply(say("Tell a long story."), { maxTokens: 3 })).toMatchObject({ cut: true, replyTokens: 3 });
  });

  it("stops when aborted, and goes on to the next reply", async () => {
    const stop = new AbortController();
    let tokens = 0;
    const onToken = () => ++tokens === 2 && stop.abort(new Error("enough"));
    const aborted = chat.reply(say("Tell a long story."), { maxTokens: 200, signal: stop.signal, onToken });
    const next = chat.reply(say("Hi"), { maxTokens: 2 });
    await expect(aborted).rejects.toThrow("enough");
    expect((await next).text).not.toBe("");
    expect(tokens).toBe(2);
  });

  it("refuses a prompt beyond the context", async () => {
    await expect(chat.reply(say("word ".repeat(9000)), { maxTokens: 5 })).rejects.toThrow(/context holds 8191/);
  });

  it("names a file that is not a model", async () => {
    const path = `${folder({ "notes.gguf": "not a model" })}/notes.gguf`;
    const broken = chatWith(new LocalModel({ path, sha256: "0" }, {}));
    await expect(broken.reply(say("Hi"), { maxTokens: 5 })).rejects.toThrow(/notes\.gguf: cannot be loaded as a model/);
    await broken.close();
  });
});

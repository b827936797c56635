import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { fetchUrl } from "../../base/network.js";
import { sha256 } from "../../files/json.js";
import { readText } from "../../files/text.js";
import { annotate, input, readEvent, variable } from "./workflow.js";

const PAGE_SIZE = 100;
const REQUEST_TIMEOUT_MS = 30_000;

interface Comment {
  id: number;
  body?: string;
  user?: { login: string; type: string } | null;
}

class Forbidden extends Error {}

async function request<Reply>(method: string, path: string, body?: object): Promise<Reply> {
  const response = await fetchUrl(`${variable("GITHUB_API_URL")}${path}`, {
    method,
    headers: {
      accept: "application/vnd.github+json",
      authorization: `Bearer ${input("token")}`,
      "content-type": "application/json",
    },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (response.ok) return (await response.json()) as Reply;
  const status = `${method} ${path} gave ${response.status}`;
  throw response.status === 403 || response.status === 404 ? new Forbidden(status) : new Error(status);
}

/** Anyone can paste the marker into a comment of theirs, so the author counts too. */
async function findOwnComment(comments: string, marker: string): Promise<Comment | undefined> {
  // A workflow's or an app's token has no user, and comments as a bot.
  const self = await request<{ login: string }>("GET", "/user").catch(() => undefined);
  const isOwn = ({ body, user }: Comment): boolean =>
    Boolean(body?.startsWith(marker)) && (self ? user?.login === self.login : user?.type === "Bot");
  for (let page = 1; ; page++) {
    const listed = await request<Comment[]>("GET", `${comments}?per_page=${PAGE_SIZE}&page=${page}`);
    const own = listed.find(isOwn);
    if (own || listed.length < PAGE_SIZE) return own;
  }
}

/** Keeps one comment up to date. It never fails the job, whose summary says the same. */
export async function comment(): Promise<void> {
  const number = readEvent().pull_request?.number;
  if (number === undefined || !input("token")) return;
  const results = variable("RESULTS");
  const marker = `<!-- tooltrial ${sha256(input("name") ?? "").slice(0, 12)} -->`;
  const body = `${marker}\n${readText(join(results, "comment.md"))}`;
  const issues = `/repos/${variable("GITHUB_REPOSITORY")}/issues`;
  try {
    const own = await findOwnComment(`${issues}/${number}/comments`, marker);
    if (own && own.body?.trim() !== body.trim()) await request("PATCH", `${issues}/comments/${own.id}`, { body });
    if (!own && variable("NEWS") === "true") await request("POST", `${issues}/${number}/comments`, { body });
  } catch (error) {
    const why = 'The token may not comment, as on a fork\'s pull request or without "pull-requests: write".';
    if (error instanceof Forbidden) annotate("notice", `${why} The review is in the job summary.`);
    else annotate("warning", `The comment was not updated (${messageOf(error)}). The review is in the job summary.`);
  }
}

// The judges `host:<id>`. A model writes each query before it has seen a description, so one query serves every wording.

import { type FullJudge, type Offer, type Question, type Searches, withDefaults } from "../judge.js";
import { openAsker, type SheetWriter } from "../sheets/asker.js";
import type { Desk } from "../sheets/desk.js";
import { askingOf, dataBlock, hashOf, type Topic } from "../sheets/sheet.js";
import { type HostSearch, type SearchedServer, serverOf } from "./rules.js";
import { isByName, isLoaded, type OpenSearch, openSearch } from "./search.js";

/** The seed is left out, since it changes nothing that a model sees before a search. */
function queryTopic(host: HostSearch, server: SearchedServer): Topic {
  const leftOut = host.leftOut?.(server);
  const namesOf = (loaded: boolean): string[] =>
    server.tools
      .flatMap((tool) =>
        host.ownNames && !leftOut?.has(tool.name) && isLoaded(host, tool) === loaded
          ? host.nameOf(serverOf(server, tool), tool.name)
          : [],
      )
      .sort();
  const [deferred, loaded] = [namesOf(false), namesOf(true)];
  const about = { server: server.name, instructions: host.shownOf(server.instructions ?? "") || undefined };
  return {
    kind: "query",
    view: host.id,
    filedAs: `queries-${host.id}`,
    shown: hashOf(["query", host.id, about, deferred, loaded], 16),
    choices: host.ownNames ? [...deferred, ...loaded, ...host.ownNames] : [],
    title: "What would you search for?",
    role: `You are an assistant whose tools must be found by a search before you can read or call them. ${host.searchHelp}`,
    blocks: () => [
      dataBlock("The server", [about]),
      dataBlock("Tools that are loaded already", loaded),
      dataBlock("Tools that a search can load", [...(host.ownNames ?? []), ...deferred]),
    ],
    rules: [
      'Then one line for each request, in order: {"id":"<its id>","query":"<your first search>"}',
      "Search for the tool that does the job, and not for one that would only look around first.",
      "Give a query for every request, even where you might try without a search.",
    ],
  };
}

interface Opened {
  server: SearchedServer;
  topic: Topic;
  search?: OpenSearch;
}

export function hostJudge(
  name: string,
  host: HostSearch,
  serverName: string,
  desk: Desk,
  writer?: SheetWriter,
): FullJudge {
  const known = new WeakMap<Offer, Opened>();
  function opened(offer: Offer): Opened {
    if (!known.has(offer)) {
      const server = { ...offer, name: serverName, rivals: new Set(offer.rivals) };
      known.set(offer, { server, topic: queryTopic(host, server) });
    }
    return known.get(offer) as Opened;
  }
  const { answerTo, ...abilities } = openAsker(name, desk, writer, (question) =>
    question.query === undefined ? askingOf(opened(question.offer).topic, question) : undefined,
  );

  function search(question: Question, sought: string[]): ReturnType<Searches["search"]> {
    const entry = opened(question.offer);
    entry.search ??= openSearch(host, entry.server);
    const { query = "", model } =
      question.query === undefined ? answerTo(question) : { query: question.query, model: undefined };
    return { query, model, ...entry.search.find(query, sought) };
  }

  return withDefaults({
    ...abilities,
    name,
    kind: "host",
    searches: {
      host: host.id,
      returns: host.returns,
      serverName,
      shows: (offer) => opened(offer).topic.shown,
      takes: (query, setsDiffer) => !isByName(query) || (host.ownNames !== undefined && !setsDiffer),
      search,
    },
    async rank(question) {
      const { returned } = search(question, []);
      const scores = question.offer.tools.map((tool) => returned.toReversed().indexOf(tool.name) + 1);
      return { scores, probabilities: scores.map((score) => Number(score > 0) / (returned.length || 1)) };
    },
    facts: async () => ({ defaultView: "full" }),
    traits: {
      view: "full",
      method: `Each query was ranked by the rules of ${host.label} ${host.version}, which returns ${host.returns} tools. Cases that need none of your tools are left out.`,
    },
  });
}

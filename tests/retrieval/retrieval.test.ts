import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Bm25Index } from "../../src/retrieval/bm25-index.js";
import { fuseRankings } from "../../src/retrieval/fusion.js";
import { words } from "../../src/retrieval/words.js";

describe("words", () => {
  test.each([
    ["parseHeaders", "parsing headers"],
    ["HTTPServer", "http servers"],
    ["max_redirect-count", "max redirects count"],
    ["listURLs", "list url"],
    ["GitHub", "github"],
    ["Café", "CAFE\u0301"],
    ["ПРИВЕТ мир", "привет"],
    ["東京都に行く", "京都"],
    ["私の犬は元気です", "犬"],
    ["查找图书馆的藏书", "书"],
    ["책을 찾는다", "책"],
    ["Fußball", "FUSSBALL"],
    ["Grosse", "GROẞE"],
    ["cœur Łódź", "coeur lodz"],
    ["ｆｕｌｌ ﬁle", "full file"],
  ])("%s is found by %s", (text, query) => {
    expect(words(query)).not.toEqual([]);
    expect(words(text)).toEqual(expect.arrayContaining(words(query)));
  });

  test("drops stop words and encoded data", () => {
    expect(words(`what is the ${"aB3".repeat(40)} token`)).toEqual(["token"]);
  });

  test("gives no empty word for any text", () => {
    fc.assert(fc.property(fc.string({ unit: "binary" }), (text) => !words(text).includes("")));
  });
});

describe("Bm25Index", () => {
  const indexOf = (documents, options?) => {
    const index = new Bm25Index(options);
    for (const [id, text] of Object.entries<string | string[]>(documents)) index.set(id, text);
    return index;
  };

  test("gives the textbook score, also for two documents", () => {
    const [hit, ...rest] = indexOf({ a: "cat cat dog", b: "dog" }).search("cat");
    expect(rest).toEqual([]);
    expect(hit.score).toBeCloseTo((Math.log(2) * 2 * 2.2) / (2 + 1.2 * (0.25 + (0.75 * 3) / 2)), 12);
  });

  test("ranks a document by its best passage", () => {
    const hits = indexOf({ scattered: ["red", "fox"], together: ["dog", "red fox"], empty: [] }).search("red fox");
    expect(hits.map(({ id, passage }) => [id, passage])).toEqual([
      ["together", 1],
      ["scattered", 0],
    ]);
  });

  test("can score a document whole, as if it were one passage", () => {
    const score = (index, options?) => index.search("red fox", options).map((hit) => [hit.id, hit.score]);
    expect(score(indexOf({ a: ["red", "fox red"], b: ["dog", "fox"] }), { wholeShare: 1 })).toEqual(
      score(indexOf({ a: "red fox red", b: "dog fox" })),
    );
  });

  test("filters before the limit, and breaks ties by id", () => {
    const hits = indexOf({ c: "cat", b: "cat", a: "cat" }).search("cat", { limit: 1, filter: (id) => id !== "a" });
    expect(hits.map((hit) => hit.id)).toEqual(["b"]);
  });

  test("prefers the written form when asked to", () => {
    const documents = { a: "keys", b: "key" };
    expect(indexOf(documents).search("key")[0].id).toBe("a");
    expect(indexOf(documents, { exactForms: true }).search("key")[0].id).toBe("b");
  });

  test("finds a word in every one of many documents", () => {
    const index = indexOf(Object.fromEntries(Array.from({ length: 2000 }, (_, at) => [`d${at}`, `cat n${at}`])));
    expect(index.search("cat")).toHaveLength(2000);
    expect(index.search("n1234")[0].id).toBe("d1234");
  });

  test("after any changes, answers as an index built afresh does", () => {
    const text = fc.array(fc.constantFrom("cat", "dog", "fox", "owl"), { maxLength: 6 }).map((all) => all.join(" "));
    const change = fc.tuple(fc.constantFrom("p", "q", "r", "u"), fc.option(fc.array(text, { maxLength: 3 })));
    fc.assert(
      fc.property(fc.array(change, { maxLength: 40, size: "max" }), text, (changes, query) => {
        const index = new Bm25Index();
        const held = {};
        for (const [id, passages] of changes) {
          if (passages) {
            index.set(id, passages);
            held[id] = passages;
          } else {
            index.delete(id);
            delete held[id];
          }
        }
        expect(index.size).toBe(Object.keys(held).length);
        expect(index.search(query, { wholeShare: 0.5 })).toEqual(indexOf(held).search(query, { wholeShare: 0.5 }));
      }),
    );
  });
});

describe("fuseRankings", () => {
  test("puts first what both rankings hold", () => {
    expect(
      fuseRankings([
        ["a", "b"],
        ["c", "b"],
      ]),
    ).toEqual([
      { id: "b", score: 1 / 62 },
      { id: "a", score: 0.5 / 61 },
      { id: "c", score: 0.5 / 61 },
    ]);
  });

  test("weighs each ranking as it is told", () => {
    const fused = fuseRankings([["a"], ["b", "a"]], { weights: [0.75, 0.25] });
    expect(fused[0]).toEqual({ id: "a", score: 0.75 / 61 + 0.25 / 62 });
  });
});

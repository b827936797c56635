import { DEFAULT_WORLD, type World } from "./world.js";

function world(cases: number, changes: Partial<World> = {}, paraphrases = 1): World {
  return { ...DEFAULT_WORLD, groups: new Array(cases / paraphrases).fill(paraphrases), ...changes };
}

const UNEVEN_GROUPS = [20, 10, 10, 5, 5, ...new Array(10).fill(2), ...new Array(30).fill(1)];

/** No set truly differs from the baseline. */
export const NO_EFFECT: Record<string, World> = {
  "10 cases": world(10),
  "30 cases": world(30),
  "100 cases": world(100),
  "300 cases": world(300),
  "10 cases, a search, 1 order": world(10, { orders: 1, orderFixed: true }),
  "50 cases, a search, 1 order": world(50, { orders: 1, orderFixed: true }),
  "300 cases, a search, 1 order": world(300, { orders: 1, orderFixed: true }),
  "100 cases, 2 orders": world(100, { orders: 2 }),
  "100 cases, baseline at 97%": world(100, { recall: 0.97 }),
  "10 tasks, 10 paraphrases each": world(100, {}, 10),
  "60 tasks, 5 paraphrases each": world(300, {}, 5),
  "45 tasks, 1 to 20 paraphrases": world(100, { groups: UNEVEN_GROUPS }),
  "100 cases, five sets and a baseline": world(100, { sets: 5 }),
  "100 cases, a tenth of trials fail": world(100, { failures: 0.1 }),
  "30 cases, effect varies by order": world(30, { orderByWording: 0.3 }),
  "100 cases, effect varies by order": world(100, { orderByWording: 0.3 }),
  "300 cases, effect varies by order": world(300, { orderByWording: 0.3 }),
  "300 cases, varies twice as much": world(300, { orderByWording: 0.6 }),
  "300 cases, varies by order, 8 orders": world(300, { orderByWording: 0.3, orders: 8 }),
  "Paraphrases, five sets and order at once": world(300, { sets: 5, orderByWording: 0.3 }, 5),
};

/** No set truly differs, and few orders must show how much order matters. */
export const FEW_ORDERS: Record<string, World> = {
  "100 cases, varies by order, 2 orders": world(100, { orderByWording: 0.3, orders: 2 }),
  "300 cases, varies by order, 2 orders": world(300, { orderByWording: 0.3, orders: 2 }),
  "300 cases, varies by order, 1 order": world(300, { orderByWording: 0.3, orders: 1 }),
};

/** No set truly differs, under `blend`: each pair of orders is one sample, and a pair moves a difference by a point or three. */
export const PAIRS: Record<string, World> = {
  "50 cases, a pair moves it 1 point": world(50, { orderByWording: 0.045, orders: 2 }),
  "300 cases, a pair moves it 1 point": world(300, { orderByWording: 0.045, orders: 2 }),
  "50 cases, a pair moves it 3 points": world(50, { orderByWording: 0.13, orders: 2 }),
  "300 cases, a pair moves it 3 points": world(300, { orderByWording: 0.13, orders: 2 }),
  "300 cases, three pairs, 1 point": world(300, { orderByWording: 0.045, orders: 3 }),
  "300 cases, three pairs, 3 points": world(300, { orderByWording: 0.13, orders: 3 }),
};

/** The set truly gains 10 points. */
export const TEN_POINTS: Record<string, World> = {
  "50 cases": world(50, { gain: 0.1 }),
  "100 cases": world(100, { gain: 0.1 }),
  "200 cases": world(200, { gain: 0.1 }),
  "200 cases, baseline at 50%": world(200, { gain: 0.1, recall: 0.5 }),
  "200 cases, a search, 1 order": world(200, { gain: 0.1, orders: 1, orderFixed: true }),
  "50 cases, two pairs that vary by 1 point": world(50, { gain: 0.1, orderByWording: 0.045, orders: 2 }),
  "200 cases, two pairs that vary by 1 point": world(200, { gain: 0.1, orderByWording: 0.045, orders: 2 }),
  "200 cases, three such pairs": world(200, { gain: 0.1, orderByWording: 0.045, orders: 3 }),
  "200 cases, four such pairs": world(200, { gain: 0.1, orderByWording: 0.045 }),
  "40 tasks, 5 paraphrases each": world(200, { gain: 0.1 }, 5),
  "200 cases, effect varies by order": world(200, { gain: 0.1, orderByWording: 0.3 }),
  "200 cases, varies by order, 16 orders": world(200, { gain: 0.1, orderByWording: 0.3, orders: 16 }),
};

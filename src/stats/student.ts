// Student's t distribution, for any degrees of freedom above 0, whole or not.

import { lazyPackage } from "../files/lazy.js";

/** The Cephes library as WebAssembly. Only its CommonJS build is ready to use without an `await`. */
const cephes = lazyPackage<{ incbet(a: number, b: number, x: number): number }>("cephes");

/** Past this the distribution is normal to six digits, and the arithmetic only loses precision. */
const MAX_DEGREES = 1e7;

/** The chance of a statistic at least as far from 0 as `t`. */
export function twoSidedP(t: number, degrees: number): number {
  const df = Math.min(degrees, MAX_DEGREES);
  // By the incomplete beta function, since the library's own `stdtr` takes only whole degrees.
  return cephes().incbet(df / 2, 0.5, df / (df + t * t));
}

export const ALPHA = 0.05;

/** The point at which `isBelow` turns false, between two bounds above 0. */
function bisect(from: number, to: number, isBelow: (x: number) => boolean): number {
  let [low, high] = [from, to];
  while (high - low > high * 1e-10) {
    const middle = Math.sqrt(low * high);
    if (isBelow(middle)) low = middle;
    else high = middle;
  }
  return high;
}

/** How many standard errors an interval reaches to each side, when it may miss with chance `alpha`. */
export function criticalT(degrees: number, alpha = ALPHA): number {
  return bisect(1e-12, 1e12, (t) => twoSidedP(t, degrees) > alpha);
}

/** The degrees of freedom, from 1 to `most`, at which a 95% interval reaches `t` standard errors. */
export function degreesReaching(t: number, most: number): number {
  return twoSidedP(t, most) >= ALPHA ? most : bisect(1, most, (degrees) => twoSidedP(t, degrees) > ALPHA);
}

// Student's t distribution, for any degrees of freedom above 0, whole or not.

/** Stirling's series, after stepping `x` up to where the series is exact to double precision. */
function logGamma(x: number): number {
  let [z, product] = [x, 1];
  for (; z < 15; z++) product *= z;
  const w = 1 / (z * z);
  const series = (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / z;
  return (z - 0.5) * Math.log(z) - z + Math.log(2 * Math.PI) / 2 + series - Math.log(product);
}

/** The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). `y` is 1 - x, kept exact. */
function incompleteBeta(x: number, y: number, a: number, b: number): number {
  if (x <= 0) return 0;
  if (x > (a + 1) / (a + b + 2)) return 1 - incompleteBeta(y, x, b, a);
  const awayFromZero = (value: number): number => (Math.abs(value) < 1e-300 ? 1e-300 : value);
  let [fraction, c, d] = [1, 1, 0];
  for (let step = 1; step < 10_000; step++) {
    const m = step >> 1;
    const term = (x * (step % 2 ? -(a + m) * (a + b + m) : m * (b - m))) / ((a + step - 1) * (a + step));
    d = 1 / awayFromZero(1 + term * d);
    c = awayFromZero(1 + term / c);
    fraction *= c * d;
    if (step % 2 && Math.abs(c * d - 1) < 1e-15) break;
  }
  const logFront = a * Math.log(x) + b * Math.log(y) + logGamma(a + b) - logGamma(a) - logGamma(b);
  return Math.exp(logFront) / (a * fraction);
}

/** Past this the distribution is normal to six digits, and the arithmetic only loses precision. */
const MAX_DEGREES = 1e7;

/** The chance of a statistic at least as far from 0 as `t`. */
export function twoSidedP(t: number, degrees: number): number {
  const [df, square] = [Math.min(degrees, MAX_DEGREES), t * t];
  if (square === Infinity) return 0;
  return incompleteBeta(df / (df + square), square / (df + square), df / 2, 0.5);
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

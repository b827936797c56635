// What can be asked of a run.

import { UserError } from "../base/errors.js";
import { CONTROL_SET } from "../bench/results.js";
import type { Arm, Comparison, Summary } from "./summary.js";

export interface Gates {
  failOnWorse?: boolean;
  /** Fails when a case that the baseline always wins is always lost. */
  failOnBroken?: boolean;
  /** A share: 0.03 is 3 points. */
  maxLoss?: number;
  /** The least that a set may score, as a share. */
  min?: number;
  /** The one set that `min` holds for. By default it holds for each, the baseline too. */
  minFor?: string;
}

/** Reads points or percent, as a share. `name` is the flag's or the input's. */
export function parsePoints(text: string, name: string): number {
  const value = /^\d*\.?\d+%?$/.test(text) ? Number.parseFloat(text) : Number.NaN;
  if (value <= 100) return value / 100;
  throw new UserError(`${name} takes points from 0 to 100, such as 3, not "${text}".`);
}

/** Whether a gate needs a baseline. */
export function compares({ failOnWorse, failOnBroken, maxLoss }: Gates): boolean {
  return Boolean(failOnWorse || failOnBroken) || maxLoss !== undefined;
}

export function hasGate(gates: Gates = {}): boolean {
  return compares(gates) || gates.min !== undefined;
}

export function breaksBound({ verdict, maxLoss }: Pick<Comparison, "verdict" | "maxLoss">, gates: Gates): boolean {
  return (gates.failOnWorse && verdict === "worse") || maxLoss > (gates.maxLoss ?? Infinity) + 1e-12;
}

/** The arms that `min` holds for. */
export function judgedArms({ arms }: Summary, { min, minFor }: Gates): Arm[] {
  return min === undefined ? [] : arms.filter(({ set }) => set !== CONTROL_SET && set === (minFor ?? set));
}

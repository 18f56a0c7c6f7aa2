// The service: your own rules, with nothing of the protocol in them.

export const METRES = { mm: 0.001, cm: 0.01, m: 1, km: 1000, in: 0.0254, ft: 0.3048, mi: 1609.344 };

export type Unit = keyof typeof METRES;

export function convert(value: number, from: Unit, to: Unit): number {
  // Twelve digits drop the noise of binary fractions.
  return Number(((value * METRES[from]) / METRES[to]).toPrecision(12));
}

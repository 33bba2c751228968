import { Chart } from "cdk8s";

/** Has `later` written after `earlier`, unless the app already asks for the reverse: cdk8s refuses a cycle. */
export function putAfter(later: Chart, earlier: Chart): void {
  if (!comesAfter(earlier, later, new Set())) later.addDependency(earlier);
}

/** As cdk8s has it, a chart comes after the charts inside it, and after those that anything in it depends on. */
function comesAfter(chart: Chart, other: Chart, seen: Set<Chart>): boolean {
  if (chart === other) return true;
  if (seen.has(chart)) return false;
  seen.add(chart);
  const needed = chart.node.findAll().flatMap((part) => [part, ...part.node.dependencies]);
  return needed.some((part) => comesAfter(Chart.of(part), other, seen));
}

import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  type Scale,
  ScatterController,
  Tooltip,
} from "chart.js";
import { clip } from "../../support/clip.ts";
import type { ChartRequest, Plot, Point } from "../chart-plot.ts";

Chart.register(BarController, BarElement, LineController, LineElement, PointElement, ScatterController);
Chart.register(CategoryScale, LinearScale, Legend, Tooltip);

/** The first six are Okabe and Ito's, which people with any common colour blindness can tell apart. */
const COLOURS = "#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #8c8c8c #9467bd #b5b52a #8c564b #17becf #e377c2".split(
  " ",
);
const GRID = { color: "#8883" };
const TIME_TICKS = 8;
const LONGEST_TICK = 24;

/** An axis of times is marked at some of the data's own, evenly spread, with the text that the query gave. */
function timeTicks(points: Point[]) {
  const labels = new Map(points.map(({ x, label }) => [x, label]));
  const times = [...labels.keys()].sort((a, b) => a - b);
  const gap = ((times.at(-1) ?? 0) - (times[0] ?? 0)) / TIME_TICKS;
  return {
    afterBuildTicks(scale: Scale): void {
      scale.ticks = [];
      for (const value of times)
        if (value - (scale.ticks.at(-1)?.value ?? -Infinity) >= gap) scale.ticks.push({ value });
    },
    ticks: { callback: (value: string | number) => labels.get(Number(value)) },
  };
}

function xAxis({ axis, labels, series }: Plot, type: ChartRequest["type"]) {
  const points = series.flatMap((each) => each.points);
  const bounds = type === "line" ? "data" : "ticks";
  if (axis === "times") return { type: "linear", bounds: "data", ...timeTicks(points) } as const;
  // Without grouping, so that a year is not written 2,005.
  const format = { useGrouping: points.some(({ x }) => Math.abs(x) >= 10_000) };
  const precision = points.every(({ x }) => Number.isInteger(x)) ? 0 : undefined;
  if (axis === "numbers") return { type: "linear", bounds, ticks: { format, precision } } as const;
  const shortened = labels.map((label) => clip(label, LONGEST_TICK));
  return { type: "category", ticks: { callback: (place: string | number) => shortened[Number(place)] } } as const;
}

export function draw(
  canvas: HTMLCanvasElement,
  plot: Plot,
  type: ChartRequest["type"],
  [xName, ...yNames]: string[],
): void {
  Chart.getChart(canvas)?.destroy();
  const { color, fontFamily } = getComputedStyle(document.body);
  Chart.defaults.color = color;
  Chart.defaults.font.family = fontFamily;
  const datasets = plot.series.map(({ name, points }, index) => ({
    label: name,
    data: points,
    backgroundColor: COLOURS[index],
    borderColor: COLOURS[index],
    borderWidth: type === "line" ? 2 : 0,
    pointRadius: type === "line" && points.length > 60 ? 1 : 3,
  }));
  new Chart(canvas, {
    type,
    data: { labels: plot.labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      // The points are in the form that the library keeps them in.
      parsing: false,
      interaction: { intersect: false, mode: "nearest", axis: type === "scatter" ? "xy" : "x" },
      scales: {
        x: { ...xAxis(plot, type), grid: { ...GRID, display: type !== "bar" }, title: { display: true, text: xName } },
        y: {
          grid: GRID,
          title: { display: yNames.length === 1 || datasets[0]?.label !== yNames[0], text: yNames.at(-1) },
        },
      },
      plugins: {
        legend: { display: datasets.length > 1 || yNames.length > 1 },
        tooltip: {
          callbacks: {
            title: ([item]) => (item?.raw as Point | undefined)?.label,
            label: ({ dataset, raw }) => `${dataset.label}: ${(raw as Point).y}`,
          },
        },
      },
    },
  });
}

import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from 'chart.js';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useTheme } from './theme.js';

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
);

const SERIES_COLOURS = [
  '#5b6cf0',
  '#e69f00',
  '#14a3a8',
  '#cc79a7',
  '#56b4e9',
  '#d55e00',
  '#8a63d2',
  '#7f8b99',
];
const LINE_HEIGHT = 220;

export function colourOf(series: number): string {
  return SERIES_COLOURS[series % SERIES_COLOURS.length] as string;
}

export interface ChartProps {
  type: 'bar' | 'line';
  labels: string[];
  series: { name: string; values: (number | null)[]; colour?: string }[];
  /** What the values are. */
  unit: string;
  max?: number;
}

function configOf({ type, labels, series, unit, max }: ChartProps): ChartConfiguration<'bar' | 'line'> {
  const isBar = type === 'bar';
  const datasets = series.map(({ name, values, colour }, at) => ({
    label: name,
    data: values,
    backgroundColor: colour ?? colourOf(at),
    borderColor: colour ?? colourOf(at),
    ...(isBar ? { borderRadius: 3, maxBarThickness: 26 } : { borderWidth: 2, clip: false as const }),
  }));
  const isWhole = series.every(({ values }) => values.every((value) => Number.isInteger(value ?? 0)));
  const grid = { color: '#8883' };
  const valueAxis = {
    beginAtZero: true,
    max,
    grid,
    ticks: { maxTicksLimit: 6, precision: isWhole ? 0 : undefined },
    title: { display: true, text: unit },
  };
  const nameAxis = { grid: { display: false }, ticks: { autoSkip: !isBar } };
  return {
    type,
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: isBar ? 'y' : 'x',
      scales: isBar ? { x: valueAxis, y: nameAxis } : { x: nameAxis, y: valueAxis },
      plugins: {
        legend: { display: series.length > 1, align: 'end', labels: { boxWidth: 10, boxHeight: 10 } },
      },
    },
  };
}

/** For those who cannot see the canvas. */
function describe({ labels, series, unit }: ChartProps): string {
  const figures = (values: (number | null)[]): string =>
    labels.map((label, at) => `${label} ${values[at] ?? 'not measured'}`).join(', ');
  return `${unit}. ${series.map(({ name, values }) => `${name}: ${figures(values)}`).join('; ')}`;
}

export function Plot(props: ChartProps): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  const description = describe(props);
  useEffect(() => {
    if (!canvas.current) return;
    const { color, fontFamily } = getComputedStyle(canvas.current);
    Chart.defaults.color = color;
    Chart.defaults.font.family = fontFamily;
    const chart = new Chart(canvas.current, configOf(props));
    return () => chart.destroy();
  }, [theme, description]);
  const barsHeight = 90 + props.labels.length * (12 + 14 * props.series.length);
  return (
    <div class="plot" style={{ minHeight: `${props.type === 'bar' ? barsHeight : LINE_HEIGHT}px` }}>
      <canvas ref={canvas} role="img" aria-label={description} />
    </div>
  );
}

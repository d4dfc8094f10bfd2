// Charts, drawn by Chart.js in the colours of the style sheet.

import { el } from "./dom.js";

export const SERIES_COLOURS = 6;

// A canvas knows nothing of CSS, so have the browser work out the colour for the present theme.
function colour(variable, opacity = 1) {
  const probe = document.body.appendChild(el("span"));
  probe.style.color = `var(--${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color.replace(")", `, ${opacity})`);
}

function axis({ format, ticks, ...options }, gridColour) {
  const label = format ? { callback: (value) => format(value) } : {};
  return {
    grid: { color: gridColour, drawBorder: false, tickLength: 8, tickColor: "transparent" },
    ticks: { color: colour("muted"), maxTicksLimit: 6, maxRotation: 0, ...label, ...ticks },
    ...options,
  };
}

function dataset({ label, data, ...options }, index, type) {
  const variable = `series-${index + 1}`;
  return {
    label,
    data,
    borderColor: colour(variable),
    backgroundColor: colour(variable, type === "bar" ? 1 : 0.1),
    pointBackgroundColor: colour(variable),
    borderWidth: type === "bar" ? 0 : 2,
    pointRadius: 0,
    clip: 5,
    fill: index === 0,
    cubicInterpolationMode: "monotone",
    ...options,
  };
}

export class Plot {
  #chart;
  #type;
  #redraw;
  element;

  // The description is for screen readers. The chart ends when the signal aborts.
  constructor(type, description, signal) {
    const canvas = el("canvas", { role: "img", ariaLabel: description });
    this.element = el("div.plot", canvas);
    this.#type = type;
    addEventListener("themechange", () => this.#redraw?.(), { signal });
    signal.addEventListener("abort", () => this.#chart?.destroy());
  }

  // An axis has Chart.js's options for a scale, and a `format` for its values.
  draw(picture) {
    const { series, labels, x, y } = picture;
    this.#redraw = () => this.draw(picture);
    if (!this.element.isConnected) return;
    globalThis.Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    this.#chart ??= new globalThis.Chart(this.element.firstChild, { type: this.#type });
    this.#chart.data = { labels, datasets: series.map((each, index) => dataset(each, index, this.#type)) };
    this.#chart.options = {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: { x: axis(x, "transparent"), y: axis({ beginAtZero: true, ...y }, colour("line")) },
      plugins: {
        legend: {
          align: "end",
          onClick: null,
          labels: {
            color: colour("muted"),
            usePointStyle: true,
            boxWidth: 6,
            boxHeight: 6,
            // A lone line is named by its card's title.
            filter: () => series.length > 1 || this.#type === "bar",
          },
        },
        tooltip: {
          callbacks: {
            title: ([point]) => (x.format ? x.format(point.parsed.x) : point.label),
            label: (point) => `${point.dataset.label}: ${y.format(point.parsed.y)}`,
          },
        },
      },
    };
    this.#chart.update();
  }
}

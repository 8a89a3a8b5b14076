import stringWidth from "string-width";

const CELL = { width: 8.4, height: 20 };
const MARGIN = 20;
const COLOURS = { 31: "#f47c7c", 32: "#7fd18b", 33: "#e6c36a", 35: "#dd93ee", 36: "#6fcbdc" };
const PLAIN = "#dde1e8";
const BACKGROUND = "#1b1e25";
const DIM = "#8c94a3";

/** A line's stretches of one style, each with the column at which it starts. */
function spans(line) {
  const style = {};
  let column = 0;
  return line.split("\x1b").flatMap((part, index) => {
    const [, code, text] = index === 0 ? ["", "", part] : /^\[(\d+)m(.*)$/.exec(part);
    if (code === "1" || code === "2" || code === "22") style.weight = code;
    else if (code === "7" || code === "27") style.isInverse = code === "7";
    else if (code) style.colour = COLOURS[code];
    const words = [...text.matchAll(/│|[^\s│]+( [^\s│]+)*/g)].map((found) => ({
      ...style,
      text: found[0],
      column: column + stringWidth(text.slice(0, found.index)),
    }));
    column += stringWidth(text);
    return words;
  });
}

function element({ text, column, colour, weight, isInverse }, row) {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const place = `x="${(MARGIN + column * CELL.width).toFixed(1)}" y="${MARGIN + (row + 0.75) * CELL.height}"`;
  // A fixed length keeps the columns in line in whatever font the reader has.
  const length = `textLength="${(stringWidth(text) * CELL.width).toFixed(1)}"`;
  const fill = colour ?? (weight === "2" ? DIM : PLAIN);
  const box = (columns, x = column) =>
    `<rect x="${(MARGIN + x * CELL.width).toFixed(1)}" y="${MARGIN + row * CELL.height}" width="${(columns * CELL.width).toFixed(1)}" height="${CELL.height}" fill="${fill}"/>`;
  // A font's own bar leaves gaps between the rows.
  if (text === "│") return box(0.12, column + 0.44);
  const look = `fill="${isInverse ? BACKGROUND : fill}"${weight === "1" ? ' font-weight="bold"' : ""}`;
  return `${isInverse ? box(stringWidth(text)) : ""}<text ${place} ${length} ${look}>${escaped}</text>`;
}

/** A picture of a terminal that shows this coloured output. */
export function terminalSvg(output, title) {
  const lines = output.trimEnd().split("\n");
  const width = Math.ceil(2 * MARGIN + Math.max(...lines.map((line) => stringWidth(line))) * CELL.width);
  const height = 2 * MARGIN + lines.length * CELL.height;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"`,
    ` font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" rx="8" fill="${BACKGROUND}"/>`,
    ...lines.flatMap((line, row) => spans(line).map((span) => element(span, row))),
    "</svg>\n",
  ].join("\n");
}

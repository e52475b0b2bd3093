import { shown, type Row } from './report.ts';

export interface Panel {
  title: string;
  figure: string;
  rows: Row[];
}

const LINE = 28;
const LABEL_WIDTH = 120;
const BAR_WIDTH = 440;

export function chartOf(panels: Panel[]): string {
  const lines = panels.flatMap(({ title, figure, rows }) => {
    const most = Math.max(...rows.map((row) => Number(row[figure])));
    const bars = rows.map((row) => {
      const width = Math.round((Number(row[figure]) / most) * BAR_WIDTH);
      const fill = row[''] === 'Holdpoint' ? '#3b5bdb' : '#adb5bd';
      const bar = `<rect x="${LABEL_WIDTH}" y="-15" width="${width}" height="20" rx="3" fill="${fill}"/>`;
      return `<text>${row['']}</text>${bar}<text x="${LABEL_WIDTH + width + 8}">${shown(row[figure])}</text>`;
    });
    return [`<text font-weight="bold">${title}</text>`, ...bars, ''];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="660" height="${lines.length * LINE}" font-family="sans-serif" font-size="14">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...lines.map((line, index) => `<g transform="translate(20 ${(index + 1) * LINE})">${line}</g>`),
    '</svg>\n',
  ].join('\n');
}

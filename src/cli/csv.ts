import { visible } from '../base/text.ts';

/**
 * One RFC 4180 record, less its final LF. Every cell is quoted. What a spreadsheet would take for a formula gets an
 * apostrophe before it, also after a `;`, where some locales split a line whatever its quotes say.
 */
export function csvRecord(cells: readonly unknown[]): string {
  const inert = (cell: unknown): string =>
    visible(String(cell ?? '')).replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `${cells.map((cell) => `"${inert(cell).replaceAll('"', '""')}"`).join(',')}\r`;
}

/** Reads case files into plain values that remember their lines. */
import { readdir, stat } from 'node:fs/promises';
import { extname, join, normalize } from 'node:path';
import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  parseDocument,
  visit,
  type Document,
  type YAMLError,
} from 'yaml';
import { messageOf } from '../../graph/errors.ts';
import { InexactNumberError, isInexact, parseExactJson } from '../../graph/json-numbers.ts';
import { isPlainObject } from '../../graph/json.ts';
import { linesOf, readText } from '../../testing/recordings/read-text.ts';
import type { Path } from '../pattern.ts';

const JSON_LINES = ['.jsonl', '.ndjson'];
const EXTENSIONS = ['.yaml', '.yml', ...JSON_LINES];
/** The library's own limit of 100 is too low for an order that many cases share. */
const MAX_ALIASES = 10_000;

/** A YAML document, or one line of JSON Lines. */
export interface CaseDocument {
  value: unknown;
  /** The line of what is at this path, or of the nearest thing that holds it. */
  lineOf(path: Path): number;
}

export type ReportProblem = (line: number, message: string) => void;

export const isCaseFile = (file: string): boolean => EXTENSIONS.includes(extname(file).toLowerCase());
export const isJsonLines = (file: string): boolean => JSON_LINES.includes(extname(file).toLowerCase());

export async function caseFilesIn(paths: string[]): Promise<string[]> {
  const found = await Promise.all(
    paths.map(async (path) => {
      const entry = await stat(path).catch(() => undefined);
      if (!entry) throw new Error(`There is no file or folder ${path}.`);
      if (!entry.isDirectory()) return [normalize(path)];
      const names = (await readdir(path, { recursive: true })).filter(
        (name) => isCaseFile(name) && !/(^|[\\/])\./.test(name),
      );
      if (names.length === 0) throw new Error(`The folder ${path} has no .yaml or .jsonl file.`);
      return names.toSorted().map((name) => join(path, name));
    }),
  );
  return [...new Set(found.flat())];
}

export async function readDocuments(file: string, reportProblem: ReportProblem): Promise<CaseDocument[]> {
  const lines = linesOf(await readText(file));
  return isJsonLines(file) ? fromJsonLines(lines, reportProblem) : fromYaml(lines.join('\n'), reportProblem);
}

function fromJsonLines(lines: string[], reportProblem: ReportProblem): CaseDocument[] {
  return lines.flatMap((line, index) => {
    try {
      if (!line.trim()) return [];
      const value = parseExactJson(line.trim());
      // JSON.parse keeps only the last of two equal keys, and so would drop a check.
      const repeat = parseDocument(line.trim()).errors.find(({ code }) => code === 'DUPLICATE_KEY');
      if (repeat) reportProblem(index + 1, 'A field is given twice in one object.');
      return [{ value, lineOf: () => index + 1 }];
    } catch (error) {
      if (error instanceof InexactNumberError) reportProblem(index + 1, error.message);
      else reportProblem(index + 1, `This line is not JSON. Each case must be on one line. ${messageOf(error)}`);
      return [];
    }
  });
}

function fromYaml(text: string, reportProblem: ReportProblem): CaseDocument[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  function adviceOn({ code, pos }: YAMLError): string {
    if (/^ *\t/.test(linesOf(text)[lineAt(pos[0]) - 1] ?? '')) return ' Indent with spaces, not tabs.';
    return code === 'BLOCK_AS_IMPLICIT_KEY' ? ' Check the indentation, and put text that has ": " in quotes.' : '';
  }
  return parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false }).flatMap((document) => {
    // Later errors mostly follow from the first.
    const [error] = [...document.errors, ...document.warnings];
    const mistakes = error
      ? [{ offset: error.pos[0], message: `This is not valid YAML. ${error.message}.${adviceOn(error)}` }]
      : mistakesIn(document);
    for (const { offset, message } of mistakes) reportProblem(lineAt(offset), message);
    if (mistakes.length > 0) return [];
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    return value === null ? [] : [{ value, lineOf: (path) => lineAt(offsetOf(document, path)) }];
  });
}

/** What YAML allows, and reads as something other than was meant. */
function mistakesIn(document: Document): { offset: number | undefined; message: string }[] {
  const mistakes: ReturnType<typeof mistakesIn> = [];
  visit(document, {
    Scalar(_key, { type, comment, range, value, source }) {
      const addMistake = (message: string): void => void mistakes.push({ offset: range?.[0], message });
      if (type === 'PLAIN' && /^\w/.test(comment ?? ''))
        addMistake(
          'YAML drops everything from " #" on. Put the text in quotes, or a space after the "#" of a comment.',
        );
      if (typeof value !== 'number' || source === undefined) return;
      if (/^0\d+$/.test(source)) addMistake(`YAML reads ${source} as the number ${value}. Put it in quotes.`);
      else if (/^0[xo]/.test(source) ? !Number.isSafeInteger(value) : isInexact(source))
        addMistake(new InexactNumberError(source).message);
    },
    Alias(_key, alias) {
      if (!alias.resolve(document))
        mistakes.push({ offset: alias.range?.[0], message: `There is no &${alias.source} above.` });
    },
  });
  return mistakes;
}

function offsetOf(document: Document, path: Path): number | undefined {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0];
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
    const next = isSeq(node) && typeof key === 'number' ? node.items[key] : pair?.value;
    const marker = pair?.key ?? next;
    // A single item may be written without its list.
    if (!isNode(marker) && key === 0) continue;
    if (!isNode(marker)) break;
    [node, offset] = [next, marker.range?.[0]];
  }
  return offset;
}

export function isSuite(value: unknown): boolean {
  return isPlainObject(value) && ('cases' in value || 'defaults' in value);
}

declare module 'json-parse-even-better-errors' {
  /** The result has the text's layout under `Symbol.for('indent')` and `Symbol.for('newline')`. */
  export default function parse(text: string): unknown;
}

/** Looks at JSON as text, without building its values. */

const BACKSLASH = 0x5c;
const QUOTE = 0x22;

/** The stretches between the strings. A pattern for a whole string would overflow the stack on megabytes of escapes. */
export function* outsideStrings(json: string): Generator<[start: number, end: number]> {
  for (let start = 0; start < json.length;) {
    const opening = json.indexOf('"', start);
    yield [start, opening < 0 ? json.length : opening];
    if (opening < 0) return;
    start = closingQuote(json, opening) + 1;
  }
}

function closingQuote(json: string, opening: number): number {
  let at = opening + 1;
  while (at < json.length && json.charCodeAt(at) !== QUOTE) at += json.charCodeAt(at) === BACKSLASH ? 2 : 1;
  return at;
}

/** Whether its lists and objects have more than `limit` members in all. An empty one counts as having one. */
export function hasMoreValuesThan(json: string, limit: number): boolean {
  if (json.length <= limit) return false;
  let count = 0;
  for (const [start, end] of outsideStrings(json)) {
    for (let at = start; at < end; at++) {
      const mark = json[at];
      if ((mark === ',' || mark === '[' || mark === '{') && ++count > limit) return true;
    }
  }
  return false;
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

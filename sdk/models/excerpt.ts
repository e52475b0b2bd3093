/** A text that is over `length` is cut to its start and its end, and says so in between. */
export function excerpt(text: string, length: number): string {
  if (text.length <= length) return text;
  // Neither cut may fall inside a character.
  const start = text.slice(0, Math.ceil(length * 0.8)).replace(/[\uD800-\uDBFF]$/, '');
  const end = text.slice(text.length - Math.floor(length * 0.2)).replace(/^[\uDC00-\uDFFF]/, '');
  const omitted = text.length - start.length - end.length;
  return `${start}\n[Truncated: this is an excerpt, with ${omitted} of ${text.length} characters omitted here.]\n${end}`;
}

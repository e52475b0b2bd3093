const letters = (name: string): string => name.toLowerCase().split('').toSorted().join('');

/** Whether one name is the other with its letters swapped, its case changed, or one letter added. */
function isTypoOf(typed: string, name: string): boolean {
  const [short = '', long = ''] = [letters(typed), letters(name)].toSorted((a, b) => a.length - b.length);
  if (long.length - short.length !== 1) return short === long;
  return long.split('').some((_, at) => long.slice(0, at) + long.slice(at + 1) === short);
}

/** A sentence to add to an error about an unknown name, or nothing. */
export function didYouMean(typed: string, names: Iterable<string>): string {
  const meant = [...names].find((name) => isTypoOf(typed, name));
  return meant === undefined ? '' : ` Did you mean "${meant}"?`;
}

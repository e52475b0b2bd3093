/** Some servers leave a model's reasoning in its text, as `<think>…</think>` before the answer. */

const OPENING = '<think>';
const CLOSING = '</think>';
/** A chat template may open the thought itself, and the text then only closes it, at the end of a line. */
const LONE_CLOSING = /<\/think>[ \t]*\r?\n/;

export function withoutThought(text: string): string {
  if (text.trimStart().startsWith(OPENING)) {
    const end = text.indexOf(CLOSING);
    return end < 0 ? '' : text.slice(end + CLOSING.length).trimStart();
  }
  const end = text.search(LONE_CLOSING);
  return end < 0 || text.lastIndexOf(OPENING, end) >= 0 ? text : text.slice(end + CLOSING.length).trimStart();
}

/** Passes a stream of tokens on, from where an opening thought has ended. */
export function skippingThought(pass: (text: string) => void): (token: string) => void {
  let phase: 'opening' | 'thought' | 'gap' | 'answer' = 'opening';
  let held = '';
  return (token) => {
    if (phase === 'answer') return pass(token);
    held += token;
    if (phase === 'opening') {
      if (held.trimStart().startsWith(OPENING)) phase = 'thought';
      else if (OPENING.startsWith(held.trimStart())) return;
    }
    if (phase === 'thought') {
      const end = held.indexOf(CLOSING);
      if (end < 0) return void (held = held.slice(-CLOSING.length));
      [phase, held] = ['gap', held.slice(end + CLOSING.length)];
    }
    if (phase === 'gap') held = held.trimStart();
    if (!held) return;
    phase = 'answer';
    pass(held);
  };
}

import { findAll, mask, type Guardrail } from './guardrail.ts';

/** Passes a stream of text on, masked. The end of it is held back until no guardrail can still find something there. */
export class TokenScreen {
  readonly #lookahead: number;
  /** What is held back, after as much of what was passed on as a guardrail may look back at. */
  #text = '';
  #passed = 0;
  #isStopped = false;

  constructor(
    private readonly guardrails: readonly Guardrail[],
    private readonly pass: (text: string) => void,
  ) {
    this.#lookahead = Math.max(0, ...guardrails.map(({ lookahead = Infinity }) => lookahead));
  }

  push(token: string): void {
    this.#text += token;
    this.#passUpTo(this.#text.length - this.#lookahead);
  }

  end(): void {
    this.#passUpTo(this.#text.length);
  }

  #passUpTo(limit: number): void {
    if (this.#isStopped || limit <= this.#passed) return;
    const text = this.#text;
    const findings = findAll(this.guardrails, text).filter(({ span }) => span[1] > this.#passed);
    // The cut falls neither inside a finding, which may yet grow, nor inside a character.
    let cut = (text.codePointAt(limit - 1) ?? 0) > 0xff_ff ? limit - 1 : limit;
    for (const { span } of findings.toReversed()) if (span[0] < cut && span[1] > cut) cut = span[0];
    if (cut <= this.#passed) return;

    this.#isStopped = findings.some(({ action, span }) => action !== 'redact' && span[0] < cut);
    if (this.#isStopped) return;
    this.pass(mask(text, findings, this.#passed, cut));
    const forgotten = Math.max(0, cut - this.#lookahead);
    [this.#text, this.#passed] = [text.slice(forgotten), cut - forgotten];
  }
}

import { ModelError } from '../../sdk/errors.ts';
import { asksForSummary } from '../../sdk/memory/window.ts';
import type { Models } from '../../sdk/models/model.ts';
import { scriptedModel, type ScriptedTurn } from '../../testing/scripted-model.ts';
import type { ModelAnswer } from '../cases/schema.ts';

const FREE = { inputTokens: 0, outputTokens: 0, costUsd: 0 };

/** Plays every model from a case's answers. An agent may hide that it asked too often or too seldom, so this notes it. */
export class Script {
  readonly #ofCase: ModelAnswer[];
  #due: ModelAnswer[];
  #unanswered = 0;

  constructor(
    answers: ModelAnswer[] = [],
    private readonly summary?: string,
  ) {
    this.#due = this.#ofCase = [...answers];
  }

  models(names: string[]): Models {
    const model = scriptedModel((request) => (asksForSummary(request) && this.summary) || this.#next());
    const complete: typeof model.complete = async (...request) => ({
      ...(await model.complete(...request)),
      usage: FREE,
    });
    return new Map(names.map((name) => [name, { name, settings: {}, complete }]));
  }

  /** A turn with no answers of its own draws on those of the case. */
  beginTurn(answers: ModelAnswer[] | undefined): void {
    this.#due = answers ? [...answers] : this.#ofCase;
    this.#unanswered = 0;
  }

  faultsOfTurn(): string[] {
    if (this.#unanswered > 0) return ['The model was asked more often than the case has answers.'];
    return this.#due === this.#ofCase ? [] : unused(this.#due);
  }

  faultsOfCase(): string[] {
    return unused(this.#ofCase);
  }

  #next(): ScriptedTurn {
    const answer = this.#due.shift();
    if (answer) return asTurn(answer);
    this.#unanswered++;
    return new ModelError('SCRIPT_ENDED', 'The case has no more answers for the model.');
  }
}

function unused({ length }: ModelAnswer[]): string[] {
  return length > 0 ? [`The model was not asked for the last ${length === 1 ? 'one' : length} of its answers.`] : [];
}

function asTurn({ text, json, calls, error }: ModelAnswer): ScriptedTurn {
  if (error) return new ModelError(error.code, error.message ?? error.code, { transient: error.transient });
  if (calls) return { text, calls: calls.map(({ tool, args }) => ({ name: tool, args })) };
  return text ?? { json };
}

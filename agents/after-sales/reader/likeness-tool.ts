import { defineTool, type Tool, type ToolContext, z } from 'holdpoint';
import { chineseExamples } from './examples/chinese.ts';
import { englishExamples } from './examples/english.ts';
import { type Example, likenessTo } from './likeness.ts';
import { type Examples, Intent } from './reading.ts';

/** The most that common embedding servers take in one request. A batch that is refused is halved. */
const BATCH = 32;
/** What the conversation can spare. Examples that were embedded in that time are kept, and the next message goes on. */
const TIMEOUT_MS = 8000;

const Question = z.object({ text: z.string() });
/** Null where the embedding model gave no answer. */
export type LikenessTool = Tool<typeof Question, Intent | null>;

const listed = (examples: Examples, isOwn: boolean): (Omit<Example, 'vector'> & { text: string })[] =>
  Intent.options.flatMap((intent) => examples[intent]?.map((text) => ({ intent, text, isOwn })) ?? []);

/** A tool, so that the verdict is recorded and the tokens are charged. The examples are embedded once in each process. */
export function likenessTool(own: Examples): LikenessTool {
  const examples = [...listed(own, true), ...listed(englishExamples, false), ...listed(chineseExamples, false)];
  const learners = new Map<string, Learner>();

  return defineTool({
    name: 'read_by_likeness',
    description: 'Find the intent whose examples a message is most like.',
    input: Question,
    timeoutMs: TIMEOUT_MS,
    retry: { attempts: 1 },
    fallback: () => null,
    async run({ text }, ctx): Promise<Intent | null> {
      const [asked] = await ctx.embed([text]);
      if (!asked) return null;
      const learner = learners.get(asked.model) ?? new Learner(examples);
      learners.set(asked.model, learner);
      return (await learner.learn(ctx))?.(asked.vector) ?? null;
    },
  });
}

type Classify = ReturnType<typeof likenessTo>;

/** The examples under one embedding model. */
class Learner {
  readonly #embedded: Example[] = [];
  #batch = BATCH;
  #classify: Classify | undefined;
  #learning: Promise<Classify | undefined> | undefined;

  constructor(private readonly examples: ReturnType<typeof listed>) {}

  /** Messages that arrive together share the work. After a failure, the next message takes it up where it stopped. */
  async learn(ctx: ToolContext): Promise<Classify | undefined> {
    this.#classify ??= await (this.#learning ??= this.#embedTheRest(ctx).finally(() => (this.#learning = undefined)));
    return this.#classify;
  }

  async #embedTheRest(ctx: ToolContext): Promise<Classify | undefined> {
    while (this.#embedded.length < this.examples.length) {
      const batch = this.examples.slice(this.#embedded.length, this.#embedded.length + this.#batch);
      const made = await ctx.embed(batch.map(({ text }) => text));
      if (made.length === 0) {
        if (ctx.signal.aborted) return undefined;
        if (this.#batch === 1) {
          this.#batch = BATCH;
          return undefined;
        }
        this.#batch /= 2;
      }
      this.#embedded.push(...batch.flatMap((example, at) => (made[at] ? { ...example, vector: made[at].vector } : [])));
    }
    return likenessTo(this.#embedded);
  }
}

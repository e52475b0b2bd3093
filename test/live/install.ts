// llama.cpp and two models, installed once into the cache. They take 7 GB, so they are no dependency of the project.
import { execFileSync } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';

/** The last build on conda-forge that comes with the script that converts a model. */
const PACKAGES = ['llama.cpp=8646=cpu*', 'python=3.12', 'pytorch-cpu', 'transformers', 'sentencepiece'];

const folder = join(process.cwd(), 'node_modules/.cache/holdpoint/live');
const bin = join(folder, 'env/bin');
const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { stdio: 'inherit', env: { ...process.env, PATH: `${bin}:${process.env.PATH}` } });

function installModel(name: string) {
  const [weights, file] = [join(folder, basename(name)), join(folder, `${basename(name)}.gguf`)];
  if (existsSync(file)) return file;
  const files = ['*.json', '*.txt', 'model*.safetensors'].flatMap((pattern) => ['--include', pattern]);
  run('hf', 'download', name, ...files, '--local-dir', weights);
  run('convert_hf_to_gguf.py', weights, '--outtype', 'q8_0', '--outfile', `${file}.part`);
  renameSync(`${file}.part`, file);
  rmSync(weights, { recursive: true });
  return file;
}

export default function installLlama(): void {
  if (!existsSync(join(bin, 'gguf-dump'))) {
    run('micromamba', 'create', '--yes', '--prefix', join(folder, 'env'), '--channel', 'conda-forge', ...PACKAGES);
    run('pip', 'install', 'gguf==0.19.0');
  }
  process.env.TEST_LLAMA_SERVER = join(bin, 'llama-server');
  process.env.TEST_CHAT_MODEL = installModel(process.env.LIVE_MODEL ?? 'HuggingFaceTB/SmolLM2-1.7B-Instruct');
  process.env.TEST_EMBEDDING_MODEL = installModel('sentence-transformers/all-MiniLM-L6-v2');
}

import { defineConfig } from 'holdpoint';
import { payer } from './agents/payer.ts';

export default defineConfig({ agents: [payer] });

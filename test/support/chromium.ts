import { type Browser, chromium } from 'playwright-core';
import { findProgram } from './find-program.ts';

/** Launches a headless Chromium. The caller closes it. */
export async function launchChromium(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM_PATH || findProgram(['chromium', 'chromium-browser', 'google-chrome']);
  if (!executablePath) {
    throw new Error('Chromium was not found. Install it (apt install chromium), or set CHROMIUM_PATH to it or Chrome.');
  }
  return chromium.launch({ executablePath });
}

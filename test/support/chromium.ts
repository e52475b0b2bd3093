import { type Browser, chromium } from 'playwright-core';
import { findProgram } from './find-program.ts';

/** The first has no browser window to set up, and so is the quickest. */
const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];

/** Launches a headless Chromium. The caller closes it. */
export async function launchChromium(): Promise<Browser> {
  const executablePath = process.env.CHROMIUM_PATH || findProgram(NAMES);
  if (!executablePath) {
    throw new Error('Chromium was not found. Install it (apt install chromium), or set CHROMIUM_PATH to it or Chrome.');
  }
  return chromium.launch({ executablePath });
}

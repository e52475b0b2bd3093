import { defineConfig } from 'vite';

const SERVER = 'http://127.0.0.1:3000';

export default defineConfig({
  build: {
    outDir: '../dist/dashboard',
    emptyOutDir: true,
    reportCompressedSize: false,
    // Libraries mark their modules for React's server components, which mean nothing here.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { '^/(v1|auth|sign-in|sign-out|queues)': SERVER } },
});

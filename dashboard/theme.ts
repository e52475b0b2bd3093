import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 'md',
  respectReducedMotion: true,
  fontFamily: '"Inter Variable", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif',
  headings: {
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.375rem' }, h2: { fontSize: '1.0625rem' }, h3: { fontSize: '0.875rem' } },
  },
  components: {
    Badge: { defaultProps: { variant: 'light', tt: 'none', fw: 600, radius: 'sm', miw: 'max-content' } },
    Modal: { styles: { title: { fontWeight: 600, lineHeight: 1.3, overflowWrap: 'anywhere' } } },
    Paper: { defaultProps: { withBorder: true } },
    Text: { defaultProps: { size: 'sm' } },
    Anchor: { defaultProps: { size: 'sm' } },
    Table: { defaultProps: { verticalSpacing: 'xs', horizontalSpacing: 'md' } },
  },
});

const TINTS = ['teal', 'yellow', 'red', 'blue', 'indigo', 'violet'];

/** Adds the colours of the page's background and its borders. Some of Mantine's text colours fall short of WCAG's contrast of 4.5. */
export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--ground': 'var(--mantine-color-gray-0)',
    '--line': 'var(--mantine-color-gray-3)',
    '--mantine-color-dimmed': '#5c6570',
    '--mantine-color-error': 'var(--mantine-color-red-9)',
    ...Object.fromEntries(
      TINTS.map((tint) => [
        `--mantine-color-${tint}-light-color`,
        `color-mix(in srgb, var(--mantine-color-${tint}-9) 68%, black)`,
      ]),
    ),
  },
  dark: {
    '--ground': 'var(--mantine-color-dark-8)',
    '--line': 'var(--mantine-color-dark-4)',
    '--mantine-color-dimmed': '#a6a9ae',
    '--mantine-color-error': 'var(--mantine-color-red-4)',
    '--mantine-color-anchor': 'var(--mantine-color-indigo-3)',
    '--mantine-color-gray-light': 'var(--mantine-color-dark-6)',
    '--mantine-color-yellow-light': '#473a17',
  },
});

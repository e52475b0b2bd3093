import { Box, Code, Stack, Text } from '@mantine/core';
import { Fragment, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { isPlainObject } from '../../graph/json.ts';
import { useSay } from '../text/say.tsx';
import { humanize } from './format.ts';

export type Fact = readonly [label: string, value: ReactNode];

/** Labels and their values. A value that is absent is left out. */
export function Facts({ of }: { of: Fact[] }): ReactNode {
  return (
    <Box
      component="dl"
      m={0}
      display="grid"
      fz="sm"
      style={{ gridTemplateColumns: 'fit-content(40%) minmax(0, 1fr)', gap: '6px 20px', alignItems: 'baseline' }}
    >
      {of
        .filter(([, value]) => value !== null && value !== undefined && value !== false)
        .map(([label, value], index) => (
          <Fragment key={index}>
            <Text component="dt" c="dimmed" miw={84} className="prose">
              {label}
            </Text>
            <Box component="dd" m={0} className="prose">
              {value}
            </Box>
          </Fragment>
        ))}
    </Box>
  );
}

/** Any value, for someone who has never seen JSON. */
export function PlainValue({ value }: { value: unknown }): ReactNode {
  const { t } = useTranslation();
  const say = useSay();
  if (typeof value === 'boolean') return t(value ? 'common.yes' : 'common.no');
  if (typeof value === 'number' || (typeof value === 'string' && value !== '')) return value;
  if (isPlainObject(value))
    return (
      <Facts
        of={Object.entries(value).map(([name, each]) => [say(humanize(name)), <PlainValue key={name} value={each} />])}
      />
    );
  if (!Array.isArray(value) || value.length === 0) return '—';
  return (
    <Stack gap={4}>
      {value.map((each, index) => (
        <div key={index}>
          <PlainValue value={each} />
        </div>
      ))}
    </Stack>
  );
}

/** Any value, exactly. */
export function Json({ value }: { value: unknown }): ReactNode {
  return (
    <Code block tabIndex={0} mah={320} className="prose" bg="var(--ground)">
      {JSON.stringify(value ?? null, null, 2)
        .split('\n')
        .map((line, index) => {
          // A line that wraps stays inside its indentation.
          const hang = Math.min(line.search(/\S/) + 2, 16);
          return (
            <span key={index} style={{ display: 'block', paddingLeft: `${hang}ch`, textIndent: `-${hang}ch` }}>
              {line}
            </span>
          );
        })}
    </Code>
  );
}

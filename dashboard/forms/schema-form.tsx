import { NativeSelect, Textarea, TextInput } from '@mantine/core';
import { useMap } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { isPlainObject } from '../../graph/json.ts';
import { decimalsOf, formatMoney, humanize } from '../ui/format.ts';
import { fieldsOf, parseSum, textFor, valuesOf, type Field } from './fields.ts';
import { readSum, writeSum } from './typed-numbers.ts';

interface Options {
  initial?: unknown;
  /** Makes `amount` a sum in this currency: typed in whole units, and read in the smallest. */
  currency?: string;
}

interface SchemaForm {
  controls: ReactNode[];
  /** Throws if a sum, a number or JSON cannot be read. The server checks the rest. */
  read: () => Record<string, unknown>;
}

export function useSchemaForm(schema: Record<string, unknown>, { initial, currency }: Options = {}): SchemaForm {
  const typed = useMap<string, string>();
  const fields = fieldsOf(schema);
  const first = isPlainObject(initial) ? initial : {};
  const amount = fields.find(({ name, kind }) => name === 'amount' && kind !== 'text');
  const sum = amount && currency ? shownSum(first.amount, currency, typed) : undefined;
  const controls = fields.map((field) => {
    const onType = (next: string): void => void typed.set(field.name, next);
    if (sum && field === amount) return <Sum key={field.name} {...sum} onType={onType} />;
    const text = typed.get(field.name) ?? textFor(field, first[field.name]);
    return <Control key={field.name} field={field} text={text} onType={onType} />;
  });

  function read(): Record<string, unknown> {
    if (!sum || !(typed.has('amount') || typed.has('currency'))) return valuesOf(fields, initial, typed);
    const others = fields.filter((field) => field !== amount);
    return { ...valuesOf(others, initial, typed), amount: parseSum(sum.text, sum.currency) };
  }
  return { controls, read };
}

interface ShownSum {
  text: string;
  currency: string;
}

/** The sum is read in the currency that the form shows now. Otherwise "20.00", moved from USD to JPY, would be sent as 2000 yen. */
function shownSum(firstAmount: unknown, firstCurrency: string, typed: Map<string, string>): ShownSum {
  const firstText = typeof firstAmount === 'number' ? writeSum(firstAmount, decimalsOf(firstCurrency)) : '';
  const currency = typed.get('currency')?.trim().toUpperCase() ?? '';
  return { text: typed.get('amount') ?? firstText, currency: /^[A-Z]{3}$/.test(currency) ? currency : firstCurrency };
}

interface Props {
  field: Field;
  text: string;
  onType: (text: string) => void;
}

function Control({ field, text, onType }: Props): ReactNode {
  const { t } = useTranslation();
  const shared = {
    label: humanize(field.name),
    description: field.description,
    withAsterisk: field.isRequired,
    value: text,
    onChange: ({ target }: { target: { value: string } }) => onType(target.value),
  };
  const placeholder = textFor(field, field.fallback);
  const unset = { value: '', label: placeholder && t('common.byDefault', { value: placeholder }) };

  switch (field.kind) {
    case 'text':
      return <Textarea {...shared} placeholder={placeholder} autosize maxRows={6} />;
    case 'number':
      // With `type="number"`, a browser drops the characters that it does not know.
      return <TextInput {...shared} placeholder={placeholder} />;
    case 'choice':
      return <NativeSelect {...shared} data={[unset, ...field.choices.filter(Boolean)]} />;
    case 'boolean':
      return (
        <NativeSelect
          {...shared}
          data={[unset, { value: 'true', label: t('common.yes') }, { value: 'false', label: t('common.no') }]}
        />
      );
    case 'json':
      return <JsonField {...shared} placeholder={placeholder || 'JSON'} />;
  }
}

function Sum({ text, currency, onType }: ShownSum & Pick<Props, 'onType'>): ReactNode {
  const { t } = useTranslation();
  const reading = readSum(text, decimalsOf(currency));
  return (
    <TextInput
      label={`${t('approval.amount')} (${currency})`}
      description={
        'value' in reading
          ? t('number.readAs', { sum: formatMoney({ amount: reading.value, currency }) })
          : t('number.example', { example: writeSum(123_456, decimalsOf(currency)) })
      }
      value={text}
      onChange={({ target }) => onType(target.value)}
      inputMode="decimal"
      autoComplete="off"
      required
      data-autofocus
    />
  );
}

export const JsonField = Textarea.withProps({
  autosize: true,
  minRows: 2,
  maxRows: 12,
  spellCheck: false,
  styles: { input: { fontFamily: 'var(--mantine-font-family-monospace)' } },
});

import { NativeSelect, Textarea, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useTranslation } from 'react-i18next';
import { isPlainObject } from '../../graph/json.ts';
import { hasStatus } from '../http/client.ts';
import { useDraft } from '../http/use-draft.ts';
import { useSay } from '../text/say.tsx';
import { ShownFailure } from '../ui/failure.tsx';
import { decimalsOf, formatMoney, formatNumber, humanize } from '../ui/format.ts';
import { fieldsOf, parseSum, textFor, valueIn, type Field } from './fields.ts';
import { refusalOf } from './refusals.ts';
import { readSum, writeSum } from './typed-numbers.ts';

type Values = Record<string, unknown>;

interface Options {
  /** The name under which what is typed is kept. */
  draft: string;
  initial?: unknown;
  /** Makes `amount` a sum in this currency: typed in whole units, and read in the smallest. */
  currency?: string;
}

interface SchemaForm {
  controls: ReactNode[];
  /** Reads the form and sends it. What cannot be read, or is refused, is shown beside its field. */
  submit: <Result>(send: (values: Values) => Promise<Result>) => Promise<Result>;
  /** Forgets what was typed. */
  clear: () => void;
}

export function useSchemaForm(schema: Values, { draft: name, initial, currency }: Options): SchemaForm {
  const say = useSay();
  const draft = useDraft(name);
  const typed = new Map(JSON.parse(draft.value || '[]') as [string, string][]);
  const [faults, setFaults] = useState(new Map<string, string>());
  const fields = fieldsOf(schema);
  const first = isPlainObject(initial) ? initial : {};
  const amount = fields.find((field) => field.name === 'amount' && field.kind !== 'text');
  const sum = amount && currency ? shownSum(first.amount, currency, typed) : undefined;
  const labelOf = (field: Field): string => say(humanize(field.name));

  const controls = fields.map((field) => {
    function onType(next: string): void {
      draft.set(JSON.stringify([...typed.set(field.name, next)]));
      setFaults(new Map([...faults].filter(([faulty]) => faulty !== field.name)));
    }
    const shared = { onType, fault: faults.get(field.name) };
    if (sum && field === amount) return <Sum key={field.name} {...sum} {...shared} />;
    const text = typed.get(field.name) ?? textFor(field, first[field.name]);
    return <Control key={field.name} field={field} label={labelOf(field)} text={text} {...shared} />;
  });

  /** A field that nobody touched keeps its first value exactly. */
  function valueOf(field: Field): unknown {
    const text = typed.get(field.name);
    if (sum && field === amount && (text !== undefined || typed.has('currency')))
      return parseSum(sum.text, sum.currency);
    return text === undefined ? first[field.name] : valueIn(field, text, labelOf(field));
  }

  function blame(faultOf: (field: Field) => string | undefined): void {
    const found = fields.flatMap((field) => {
      const fault = faultOf(field);
      return fault ? [[field, fault] as const] : [];
    });
    setFaults(new Map(found.map(([field, fault]) => [field.name, fault])));
    if (found.length > 0)
      throw new ShownFailure(found.map(([field, fault]) => `${labelOf(field)}: ${fault}`).join('\n'));
  }

  async function submit<Result>(send: (values: Values) => Promise<Result>): Promise<Result> {
    const values = new Map<string, unknown>(Object.entries(first));
    blame((field) => {
      try {
        return void values.set(field.name, valueOf(field));
      } catch (error) {
        return (error as Error).message;
      }
    });
    return send(Object.fromEntries(values)).catch((error: Error) => {
      if (hasStatus(error, 400))
        blame((field) => {
          const show = (limit: number): string =>
            sum && field === amount ? formatMoney({ amount: limit, currency: sum.currency }) : formatNumber(limit);
          return refusalOf(error.message, field, values.get(field.name), { say, show });
        });
      throw error;
    });
  }
  return { controls, submit, clear: () => draft.set('') };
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
  label: string;
  text: string;
  fault: string | undefined;
  onType: (text: string) => void;
}

/** For a field's `errorProps`, so that a screen reader says it. */
export const ANNOUNCED = { role: 'alert' };

function Control({ field, label, text, fault, onType }: Props): ReactNode {
  const { t } = useTranslation();
  const say = useSay();
  const shared = {
    label,
    description: field.description && say(field.description),
    error: fault,
    errorProps: ANNOUNCED,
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
      return (
        <NativeSelect
          {...shared}
          data={[unset, ...field.choices.filter(Boolean).map((value) => ({ value, label: say(value) }))]}
        />
      );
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

function Sum({ text, currency, fault, onType }: ShownSum & Pick<Props, 'fault' | 'onType'>): ReactNode {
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
      error={fault}
      errorProps={ANNOUNCED}
      withAsterisk
      onFocus={({ target }) => target.select()}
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

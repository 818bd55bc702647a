-- What compiled conditions are made of. A field is a JSON value, and SQL's NULL always means "cannot be told".

-- Reading a field as its use needs. Each gives NULL where the value is not of that kind.
create macro rt_trim_zeros(t) as
    case when contains(t, '.') then regexp_replace(t, '^(-?(?:0|[1-9][0-9]*))(?:\.0+|(\.[0-9]*[1-9])0*)$', '\1\2') else t end;
create macro rt_is_nested(j) as starts_with(j::varchar, '{') or starts_with(j::varchar, '[');
create macro rt_opens_object(t) as case when starts_with(t, '{') then true else regexp_matches(t, '^[ \t\r\n]*\{') end;
create macro rt_text(j) as
    case when starts_with(j::varchar, '"') then json_extract_string(j, '$')
         when not (rt_is_nested(j) or j::varchar = 'null') then rt_trim_zeros(j::varchar) end;
create macro rt_number(j) as  -- one too small to hold is not 0
    case when not (contains(j::varchar, 'e-') and regexp_matches(j::varchar, 'e-(19|[2-9]\d|\d{3,})'))
         then try_cast(replace(j::varchar, '"', '') as decimal(38, 18)) end;
create macro rt_bool(j) as try_cast(replace(j::varchar, '"', '') as boolean);
create macro rt_time(j) as
    try_cast(nullif(regexp_extract(j::varchar, '^"\s*(\d{4}[-/]\d[^"]*)"$', 1), '') as timestamptz);
create macro rt_interval(j) as
    try_cast(nullif(regexp_extract(j::varchar, '^"(\d[^"]*[a-z:][^"]*)"$', 1), '') as interval);
create macro rt_list(j) as case when starts_with(j::varchar, '[') then json_extract(j, '$[*]') end;
create macro rt_object(j) as case when starts_with(j::varchar, '{') then j end;

-- The text by which two fields are the same: 77 is "77" and 40.0 is 40, but "007" is not 7.
create macro rt_plain_id(j) as rt_trim_zeros(json_extract_string(j, '$'));
create macro rt_id(j) as
    case when rt_is_nested(j) then
             regexp_replace(regexp_replace(json_normalize(j)::varchar, '([:,\[])"(-?\d+(?:\.\d+)?)"', '\1\2', 'g'),
                            '(\d)\.0+([,}\]])', '\1\2', 'g')
         else rt_plain_id(j) end;

-- Two fields order as numbers, else as dates, else not at all.
create macro rt_sign(a, b) as (a > b)::int - (a < b)::int;
create macro rt_order(a, b) as coalesce(rt_sign(rt_number(a), rt_number(b)), rt_sign(rt_time(a), rt_time(b)));

-- Exact arithmetic. A plain product of two such decimals overflows at 100, so it is taken in parts.
create macro rt_fraction(a) as (a - trunc(a))::decimal(19, 18);
create macro rt_times(a, b) as
    (trunc(a) * b + trunc(b) * rt_fraction(a) + (rt_fraction(a) * rt_fraction(b))::decimal(38, 18))::decimal(38, 18);
-- DuckDB divides in binary floating point; 15 digits is what that holds of a decimal.
create macro rt_decimal(x) as try_cast(printf('%.15g', x::double) as decimal(38, 18));

-- DuckDB's list functions pass over nulls, which would turn unknown into kept.
create macro rt_whole(l) as case when list_count(l) = len(l) then l end;
create macro rt_has(l, x) as
    case when list_contains(l, x) then true when x is not null and list_count(l) = len(l) then false end;

-- Values in reasons. A cut falls between words and never inside a spaced number, so that masking still sees it whole.
-- A macro works its argument out again at each mention, so these take it through a list of one.
create macro rt_cut(t) as list_transform([t], lambda _t:
    case when length(_t) > 160 then regexp_replace(left(_t, 160), '[0-9 ()+.,-]*[^ ,]*$', '') || '…'
         else _t end)[1];
create macro rt_quote(t) as '"' || rt_cut(replace(t, chr(10), ' ')) || '"';
create macro rt_show(j) as list_transform([j], lambda _j:
    case when starts_with(_j::varchar, '"') then rt_quote(json_extract_string(_j, '$'))
         when strlen(_j::varchar) > 160 then rt_cut(_j::varchar) else rt_trim_zeros(_j::varchar) end)[1];
create macro rt_show_time(t) as replace(strftime(t, '%Y-%m-%d %H:%M:%S'), ' 00:00:00', '');

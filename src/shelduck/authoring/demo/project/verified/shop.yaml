# Reviewed SQL, and the questions that it answers. It runs under the caller's policy like any other statement.
- name: return_rate_by_channel
  questions:
    - What is the return rate of each channel?
    - return rate by channel
    - 各渠道的退货率是多少
  sql: |
    select channel, round(avg((status = 'returned')::int), 4) as return_rate
    from orders where status <> 'cancelled'
    group by channel order by return_rate desc

- name: lapsed_customers
  questions:
    - Which {segment} customers have not ordered in {days} days?
    - 哪些{segment}客户{days}天没有下单
  parameters:                           # each {slot} has a type, and reaches the SQL as a value
    segment: {dimension: segment}
    days: integer
  sql: |
    select c.name, c.email, max(o.ordered_at)::date as last_order
    from customers c left join orders o on o.customer_id = c.id
    where c.segment = $segment
    group by c.id, c.name, c.email
    having last_order is null or last_order <= $today - $days::int
    order by last_order, c.id

- name: busiest_day
  questions:
    - What was the busiest day {period}?
    - "{period}哪天最忙"
  parameters:
    period: period                      # gives $period_start and the exclusive $period_end
  sql: |
    select ordered_at::date as day, count(*) as orders from orders
    where ordered_at >= $period_start and ordered_at < $period_end
    group by day order by orders desc, day limit 1

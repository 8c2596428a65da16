SELECT count(*) AS marks FROM marks;

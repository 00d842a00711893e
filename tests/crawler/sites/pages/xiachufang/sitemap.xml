<?xml version="1.0" encoding="UTF-8"?>
<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <sitemap><loc>http://www.xiachufang.com/sitemap/recipe_list_1.xml.gz</loc></sitemap>
  <sitemap><loc> https://www.xiachufang.com/sitemap/recipe_1.xml.gz </loc></sitemap>
  <sitemap><loc>https://www.xiachufang.com/sitemap/category_1.xml.gz</loc></sitemap>
</sitemapindex>

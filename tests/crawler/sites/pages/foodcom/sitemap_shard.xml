<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>https://www.food.com/ideas/soups-6041</loc></url>
  <url><loc>https://www.food.com/recipe/miso-soup-22</loc></url>
</urlset>

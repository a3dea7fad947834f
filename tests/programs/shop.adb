--  Subprograms of the kinds that Ada names differently.
function Shop (N : Integer) return Integer is
   function Stir (X : Integer) return Integer is (X * X / N) with Inline_Always;
   function Grind (X : Integer) return Integer is (Stir (X) + 1) with No_Inline;
   function Grind (X : Float) return Integer is (Integer (X) / N) with No_Inline;
   function "and" (X, Y : Integer) return Integer is (X / Y) with No_Inline;
begin
   return Grind (N + 2) and Grind (Float (N));
end Shop;

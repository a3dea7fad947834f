! A module's procedures, one of them inlined.
module shop
contains
    integer function stir(x)
        integer, value :: x
        stir = x * x / 7
    end function
    integer function grind(x)
        integer, value :: x
        grind = stir(x) * x
    end function
end module
